"""The default recipe, shortened: two minutes of its corpus, and a very small network.

The settings cover all that the recipe says of training, so `chainlab train` learns the same alone.
"""

import shutil
from pathlib import Path

from chainlab.corpora import prompts
from chainlab.files.text import read_entries
from jobs.processes import CHAINLAB

TINY_SETTINGS = (
    "features.speeds=[0.9, 1.0]",
    "gmm.mono={iterations: 6, gaussians: 200}",
    "gmm.lda_mllt={iterations: 3, leaves: 100, gaussians: 300}",
    "tree.leaves=90",
    "tree.phone_lm_states=20",
    "egs.chunk_widths=[90, 45]",
    "model.input=batch_norm",
    "model.dropout_schedule=0,0@0.2,0.3@0.5,0",
    "model.hidden_dim=48",
    "model.bottleneck_dim=16",
    "model.prefinal_dim=24",
    "model.kernel_sizes=[3, 1, 3]",
    "model.subsampling_factors=[3, 1, 1]",
    "train.epochs=2",
    "train.optimiser=adamw",
    "train.precision=fp32",
    "train.minibatch_size=16",
    "train.learning_rate=0.02",
    "train.lr_decay=0.5",
    "train.warmup_steps=0",
    "train.weight_decay=0.01",
    "train.average_last=1",
    "decode.checkpoint=best",
    "decode.beam=8",
    "decode.lattice_beam=2",
)


def write_tiny_corpus(folder):
    """The short voice-mail prompts, laid out as the makers' archive is."""
    source = prompts.fetch()
    audio = next(source.rglob("vm-sorry.wav")).parent
    lines = []
    for _, line in read_entries(next(source.rglob("core-sounds-en.txt*"))):
        name, _, transcript = line.partition(":")
        if name.startswith("vm-") and len(transcript.split()) <= 6:
            lines.append(f"{line}\n")
            shutil.copy(audio / f"{name}.wav", folder)
    (folder / "core-sounds-en.txt").write_text("".join(lines))


def set_flags(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def recipe_command(corpus, work_dir, *flags):
    places = ("--corpus-dir", corpus, "--work-dir", work_dir)
    return [CHAINLAB, "run", *places, *set_flags(*TINY_SETTINGS), *flags]


def train_command(inputs, exp_dir, *settings):
    """`inputs` is an egs directory, or another task's flags."""
    if isinstance(inputs, Path):
        inputs = ("--egs", inputs, "--den-fst", inputs.parent / "den.fst")
    return [CHAINLAB, "train", *inputs, *set_flags(*TINY_SETTINGS, *settings), exp_dir]
