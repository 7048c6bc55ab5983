"""`chainlab train` in forked processes, which have torch loaded already and so start at once."""

import os
import sys
import tempfile
from pathlib import Path

import torch

from chainlab.cli import main
from chainlab.jobs.environment import LOCAL_RUN
from chainlab.training.info import read_info
from distributed.ranks import CONTEXT
from jobs.processes import TIMEOUT
from tiny import train_command

SETTINGS = (
    # On at every step, at a rate that moves, so an exact resume must restore both.
    "model.dropout_schedule=0.1,0.3@0.5,0.1",
    "train.minibatch_size=16",
    "train.epochs=2",
    "train.device=cpu",
)
ENDLESS = ("train.epochs=10000", "train.lr_decay=1")
# Weights can be compared bit for bit only between runs with as many threads.
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


class Training:
    """Ranks with no launcher, as an array job's are. Each hook(rank) is called before training."""

    def __init__(self, egs, directory, *settings, ranks=1, resume_from=None, hooks=()):
        argv = train_command(egs, directory, *SETTINGS, f"train.world_size={ranks}", *settings)[1:]
        argv += ["--resume-from", resume_from] if resume_from else []
        launch = os.urandom(8).hex()
        self.processes, self._folder = [], tempfile.TemporaryDirectory()
        for rank in range(ranks):
            words = [*map(str, argv), "--job", str(rank + 1)]
            arguments = (words, rank, launch, hooks, self._output_file(rank))
            self.processes.append(CONTEXT.Process(target=_main, args=arguments))
            self.processes[-1].start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.kill()
            process.join()
        self._folder.cleanup()

    def status(self, rank, seconds=TIMEOUT):
        """Minus the signal if one killed the rank, and None if it is still running."""
        self.processes[rank].join(seconds)
        return self.processes[rank].exitcode

    def output(self, rank):
        return self._output_file(rank).read_text()

    def _output_file(self, rank):
        return Path(self._folder.name, str(rank))


def _main(argv, rank, launch, hooks, output):
    os.environ.update(ONE_THREAD | {LOCAL_RUN: launch})
    torch.set_num_threads(1)
    with output.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    for hook in hooks:
        hook(rank)
    sys.exit(main(argv))


def run_training(egs, directory, *settings, ranks=1, status=0, **options):
    """What the ranks printed. `status` is that of all, or a list with that of each."""
    with Training(egs, directory, *settings, ranks=ranks, **options) as training:
        statuses = [training.status(rank) for rank in range(ranks)]
        output = "".join(map(training.output, range(ranks)))
    assert statuses == (status if isinstance(status, list) else [status] * ranks), output
    assert "Traceback" not in output, output
    return output


def load(path):
    return torch.load(path, weights_only=True)


def info(directory, epoch):
    return read_info(directory / f"epoch-{epoch}-info")


def assert_same_weights(directory, other, name="final.pt"):
    ours, theirs = (load(path / name)["state_dict"] for path in (directory, other))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def assert_same_training(directory, other):
    """To the last bit, in all but paths and times."""
    for name in ("final.pt", "best_model.pt"):
        assert_same_weights(directory, other, name)
    ours, theirs = (load(path / "final.pt")["optimisers"] for path in (directory, other))
    for group in theirs:
        torch.testing.assert_close(ours[group]["state"], theirs[group]["state"], rtol=0, atol=0)
    varying = dict.fromkeys(("model_path", "seconds", "frames_per_second"))
    for name in ("epoch-0-info", "epoch-1-info", "best-epoch-info"):
        assert read_info(directory / name) | varying == read_info(other / name) | varying


def assert_finite(checkpoint):
    moments = checkpoint["optimisers"]["model"]["state"].values()
    for tensors in (checkpoint["state_dict"], *moments):
        assert all(tensor.isfinite().all() for tensor in tensors.values())
