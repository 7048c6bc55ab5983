"""Trains a chain TDNN-F with Kaldi's programs, on the schedule of its `mini_librispeech` recipe."""

import math
import shlex
import subprocess
from itertools import product
from pathlib import Path

from chainlab.config.chain import ModelConfig
from chainlab.tasks.chain.egs_dir import EgsDir
from chainlab.training.distributed.group import Group
from kaldi_network import write_recipe_network

_FIRST_RATE, _LAST_RATE = 0.002, 0.0002
_SUBSAMPLING = 3
_EGS_TO_COMBINE_ON = 256
_OBJECTIVE = "--use-gpu=no --leaky-hmm-coefficient=0.1"


def recipe_shape(hidden_dim: int, layers: int) -> ModelConfig:
    """The recipe's time strides are 1, 1, 1, 0 and then 3. It is 768 wide, with 12 layers."""
    return ModelConfig(
        hidden_dim=hidden_dim,
        bottleneck_dim=max(64, hidden_dim // 8),
        prefinal_dim=max(128, hidden_dim // 4),
        kernel_sizes=[3, 3, 3, 1, *[3] * (layers - 4)],
        subsampling_factors=[1, 1, _SUBSAMPLING, *[1] * (layers - 3)],
    )


def train_with_kaldi(
    chain: Path, directory: Path, shape: ModelConfig, passes: int, minibatch_size: int
) -> None:
    """Write `directory`/final.raw, from the egs and denominator in `chain`.

    This is one job. The recipe averages several, each at that many times the learning rate, which
    saves time on the clock but none of the processor's.
    """
    egs = EgsDir.open(chain / "egs", chain, Group()).training
    write_recipe_network(directory / "0.raw", shape, egs.ivector_dim, egs.num_pdfs["output"])
    (directory / "chain").symlink_to(chain.resolve())
    archives = sorted(
        path.relative_to(directory) for path in directory.glob("chain/egs/cegs.*.ark")
    )
    merge = f"nnet3-chain-merge-egs --minibatch-size={minibatch_size} ark:- ark:- |"

    iterations = list(product(range(passes), archives))
    for number, (shift, archive) in enumerate(iterations):
        rate = _FIRST_RATE * (_LAST_RATE / _FIRST_RATE) ** (number / max(1, len(iterations) - 1))
        model = f"nnet3-copy --learning-rate={rate} {number}.raw - |"
        minibatches = (
            f"ark:nnet3-chain-copy-egs --frame-shift={(shift + 1) % _SUBSAMPLING - 1} "
            f"ark:{archive} ark:- | "
            f"nnet3-chain-shuffle-egs --buffer-size=5000 --srand={number} ark:- ark:- | {merge}"
        )
        run(
            directory,
            f"nnet3-chain-train {_OBJECTIVE} --xent-regularize=0.1 --apply-deriv-weights=false "
            f"--max-param-change=2 --srand={number} {shlex.quote(model)} chain/den.fst "
            f"{shlex.quote(minibatches)} {number + 1}.raw",
        )

    # It keeps the best mean of the newest models, and recomputes batch norm's statistics.
    count = min(math.ceil(len(iterations) / 4), 20)
    newest = " ".join(f"{len(iterations) - age}.raw" for age in range(count))
    sample = (
        f"ark:nnet3-chain-subset-egs --n={_EGS_TO_COMBINE_ON} ark:{archives[0]} ark:- | {merge}"
    )
    run(
        directory,
        f"nnet3-chain-combine {_OBJECTIVE} chain/den.fst {newest} {shlex.quote(sample)} final.raw",
    )


def run(directory: Path, command: str) -> None:
    """Run a pipeline in `directory`, and add what it prints to the log there."""
    with (directory / "log").open("a") as log:
        shell = ["bash", "-o", "pipefail", "-c", command]
        if subprocess.run(shell, cwd=directory, stdout=log, stderr=log, check=False).returncode:
            raise SystemExit(f"{command}\nfailed; see {log.name}")
