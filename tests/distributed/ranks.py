"""Runs a function as each rank of a real group, in processes forked with torch already loaded."""

import multiprocessing
import os

import torch

from chainlab.training.distributed.group import join_group
from chainlab.training.distributed.placement import Placement
from jobs.processes import TIMEOUT

CONTEXT = multiprocessing.get_context("forkserver")
# There is one server for all tests, so it also loads what a training would take seconds to.
CONTEXT.set_forkserver_preload(
    [
        *("pytest", "torch._dynamo", "chainlab.lfmmi.cpu.backend"),
        *("chainlab.cli.train", "chainlab.tasks.chain.task", "chainlab.training.session"),
        *("chainlab.models.fused.norm_relu", "chainlab.models.fused.relu_norm"),
        *("chainlab.tasks.ctc.task", "chainlab.tasks.enhance.task"),
        *("matplotlib.image", "pyroomacoustics"),
    ]
)


class Rank:
    """`work(group)` in a process of its own. `work` must live in an importable module."""

    def __init__(self, work, directory, placement, **options):
        self._pipe, theirs = CONTEXT.Pipe(duplex=False)
        options = {
            "device": "cpu",
            "timeout": TIMEOUT,
            "join_timeout": TIMEOUT,
            "cancelled": (directory / "cancel").exists,
        } | options
        arguments = (theirs, work, placement, directory, options)
        self.process = CONTEXT.Process(target=_main, args=arguments, daemon=True)
        self.process.start()
        theirs.close()

    def outcome(self):
        """What `work` returned, or "ErrorType: message". The process must then exit by itself."""
        assert self._pipe.poll(TIMEOUT)
        outcome = self._pipe.recv()
        self.process.join(TIMEOUT)
        assert self.process.exitcode == 0
        return outcome


def _main(pipe, work, placement, directory, options):
    torch.set_num_threads(1)
    os.chdir(directory)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    try:
        with join_group(placement, directory, **options) as group:
            pipe.send(work(group))
    except (Exception, KeyboardInterrupt) as error:
        pipe.send(f"{type(error).__name__}: {error}")


def place(rank, world_size, run_id="run"):
    return Placement(rank, world_size, run_id=run_id, one_host=True)


def start_group(work, directory, world_size=2, run_id="run", **options):
    directory.mkdir(exist_ok=True)
    return [
        Rank(work, directory, place(n, world_size, run_id), **options) for n in range(world_size)
    ]


def outcomes(ranks):
    return [rank.outcome() for rank in ranks]
