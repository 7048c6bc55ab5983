"""Runs the commands of docs/tutorial.md as they stand there."""

import os
import re
import sys

from compatibility.tones import write_sentence
from jobs.processes import CHAINLAB, succeed
from prerequisites import ROOT

SMALL = """
features: {speeds: 1}
gmm: {models: [mono], mono: {iterations: 5, gaussians: 40}}
tree: {leaves: 30}
egs: {chunk_widths: [60]}
model: {hidden_dim: 16, bottleneck_dim: 8, prefinal_dim: 8, kernel_sizes: [3, 1],
        subsampling_factors: [3, 1]}
train: {epochs: 20, minibatch_size: 4, learning_rate: 0.01, warmup_steps: 0, average_last: 1}
decode: {checkpoint: last}
lexicon: {source: graphemes}
"""


def test_the_tutorial_leads_to_a_model_that_hears_new_speech(tmp_path):
    for seed in range(30):
        write_sentence(tmp_path / f"recordings/speaker{seed % 10}/{seed}.wav", seed)
    said = write_sentence(tmp_path / "new.wav", 99)
    (tmp_path / "sentences.txt").write_text("A e. E o. O a. A o. O e. E a.\n")
    (tmp_path / "commands.txt").write_text(" ".join(said))
    (tmp_path / "my-model").mkdir()
    (tmp_path / "my-model/config.yaml").write_text(SMALL)
    path = {"PATH": f"{os.path.dirname(CHAINLAB)}:{os.environ['PATH']}"}  # noqa: PTH120
    shells = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)

    printed = [
        succeed([*shells[kind], code], seconds=600, cwd=tmp_path, env=os.environ | path)
        for kind, code in blocks
    ]

    assert sum(f"new\t{' '.join(said)}\n" in each for each in printed) == 2
    assert [line.split()[0] for line in printed[-2].splitlines()] == said
    for name in ("aligned/new.TextGrid", "for-vosk/am/final.mdl", "my-model/exp/chain/report.html"):
        assert (tmp_path / name).stat().st_size
    assert said[0] in (tmp_path / "new.srt").read_text()
