"""Train tiny models, and store what users would keep of them, in today's formats.

usage: PYTHONPATH=tests python tests/compatibility/store.py tests/compatibility/stored/N

Do this when a format's version rises. Never write a stored folder again.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import yaml

from compatibility.tones import RATE, without_voice_check, write_corpus
from compatibility.versions import CURRENT
from features.tiny_encoders import save_tiny
from prerequisites import ROOT

COMMON = """
corpus: {name: custom}
lexicon: {source: graphemes}
features: {sample_rate: 8000, speeds: 1}
lm: {order: 2}
train: {epochs: 20, minibatch_size: 4, learning_rate: 0.01, warmup_steps: 0, lr_schedule: cosine,
        average_last: 1, precision: fp32}
decode: {checkpoint: last}
"""
SMALL_CHAIN = """
gmm: {models: [mono], mono: {iterations: 8, gaussians: 40}}
tree: {leaves: 30}
egs: {chunk_widths: [60]}
"""
ON_AN_ENCODER = """
spec_augment: {band_masks: 0, time_masks_per_second: 0}
model: {encoder: %s, hidden_dim: 16, bottleneck_dim: 8, prefinal_dim: 8, dropout_schedule: 0,
        kernel_sizes: [3, 1], subsampling_factors: [2, 1]}
"""
# Each release's rules read this in their own way, and a stored model must keep its own.
WRITTEN_TEXT = "A e o.\nO: e a (e).\nE a, 3-4 o.\nA o 1/2 e.\nO a e a.\n"
RECIPES = {
    "chain": (
        "custom",
        SMALL_CHAIN
        + """
ivectors: {dim: 2, gaussians: 2}
model: {network: cnn_tdnnf, conv_channels: [2], hidden_dim: 16, bottleneck_dim: 8, prefinal_dim: 8,
        input: batch_norm, kernel_sizes: [3, 1], subsampling_factors: [3, 1]}
""",
    ),
    "encoder": ("custom", SMALL_CHAIN + ON_AN_ENCODER % "whisper" + "lm: {text: written.txt}"),
    "tuned": (
        "custom",
        SMALL_CHAIN
        + ON_AN_ENCODER % "wav2vec2"
        + "encoder: {layers: 2, tuning: true, tuning_epochs: 1}",
    ),
    "own": (
        "custom",
        SMALL_CHAIN + "model: {network: 'own_network.py:Convolutions', options: {width: 16}}",
    ),
    "ctc_encoder": (
        "an4_ctc",
        """
model: {encoder: whisper}
ctc: {transformer: {hidden_dim: 8, heads: 2, feed_forward_dim: 8, layers: 1}}
""",
    ),
    "transformer": (
        "an4_ctc",
        "ctc: {transformer: {hidden_dim: 8, heads: 2, feed_forward_dim: 8, layers: 1}}",
    ),
    "dfcnn": (
        "thchs30",
        """
ctc: {units: characters, dfcnn: {channels: [2, 2, 2, 2], projection_dim: 16, lstm_layers: 1,
      lstm_dim: 8, dropout: 0}}
train: {epochs: 80}
""",
    ),
    "enhancer": (
        "an4_enhance",
        """
augment: {noise_dir: noises}
enhance: {crop_seconds: 0.5, simulated_rooms: 10, wavenet: {stacks: 1, layers: 2, channels: 4},
          postnet: {layers: 2, kernel_size: 3, channels: 2},
          phases: {wavenet: {steps: 30}, postnet: {steps: 5}, adversarial: {steps: 1}}}
""",
    ),
}
WHOLE = ("chain", "encoder", "transformer")
"""Of the others, only the bundle is kept."""
# What names this machine, and what the manual lets users delete.
DROPPED = (
    "log",
    "tensorboard",
    "bin",
    "path.sh",
    "report.html",
    "unchecked",
    "epoch-?.pt",
    "epoch-1[0-8].pt",
)


def chainlab(*arguments):
    return subprocess.check_output(["chainlab", *arguments], text=True)


def train(scratch, name, recipe, settings):
    (scratch / "common.yaml").write_text(COMMON)
    (scratch / "own.yaml").write_text(settings)
    work_dir = scratch / name
    flags = ["--recipe", recipe, "--corpus-dir", scratch / "corpus", "--work-dir", work_dir]
    files = ["--config", scratch / "common.yaml", "--config", scratch / "own.yaml"]
    print(chainlab("run", *flags, *files, "--nj=1"))
    resolved = yaml.safe_load((work_dir / "conf/resolved.yaml").read_text())
    for name in ("config.yaml", "conf/resolved.yaml"):  # its comments name this machine's paths
        (work_dir / name).write_text(yaml.safe_dump(resolved))
    return work_dir


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return None if any(map(Path(member.name).match, DROPPED)) else member


def store(folder, scratch):
    write_corpus(scratch / "corpus")
    (scratch / "written.txt").write_text(WRITTEN_TEXT)
    shutil.copy(ROOT / "tests/tasks/own_network.py", scratch)
    save_tiny(scratch / "whisper", "whisper")
    save_tiny(scratch / "wav2vec2", "wav2vec2")
    (scratch / "noises").mkdir()
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(0, 0.1, RATE)
        soundfile.write(scratch / f"noises/{seed}.wav", noise, RATE)
    sample = scratch / "corpus/test/3.wav"

    with tarfile.open(folder / "files.tar.xz", "x:xz") as archive:
        archive.add(sample, "sample.wav", filter=anonymous)
        for name in ("whisper", "written.txt"):
            archive.add(scratch / name, name, filter=anonymous)
        for name, (recipe, settings) in RECIPES.items():
            work_dir = train(scratch, name, recipe, settings)
            (bundle,) = work_dir.glob("exp/*/model")
            if name == "transformer":
                chainlab(
                    "run",
                    "--work-dir",
                    work_dir,
                    "--name=longer",
                    "--set=train.epochs=21",
                    "--stop-stage=6",
                )
            if name == "enhancer":
                chainlab("enhance", bundle, sample, result := scratch / f"{name}.wav")
            else:
                heard = chainlab("transcribe", without_voice_check(bundle), sample, "--format=json")
                (result := scratch / f"{name}.json").write_text(heard)
            for path in (work_dir if name in WHOLE else bundle, result):
                archive.add(path, path.relative_to(scratch), filter=anonymous)
    shutil.copy(scratch / "chain/config.yaml", folder / "config.yaml")
    (folder / "versions.json").write_text(json.dumps(CURRENT, indent=2) + "\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        store(Path(sys.argv[1]), Path(temporary))
