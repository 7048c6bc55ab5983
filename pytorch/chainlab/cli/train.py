"""`chainlab train`."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from chainlab.cli.parsing import Parser, add_config_options, add_trust_option, positive_int
from chainlab.config.loading import load_config
from chainlab.config.tasks import TASK_RULES
from chainlab.jobs.environment import LAUNCHER
from chainlab.jobs.failures import PeerError
from chainlab.jobs.process import STOP_SIGNALS, die_with_parent, handling
from chainlab.tasks.registry import TASKS
from chainlab.training.distributed.placement import detect_placement, placement_of_job
from chainlab.training.stopping import Interrupted, StopRequest

_INPUTS = {name for task in TASK_RULES.values() for name in task.training_inputs}
_SECONDS_FOR_THE_CULPRIT = 5


def main(arguments: Sequence[str]) -> int:
    if launcher := os.environ.get(LAUNCHER):  # torch's agent puts a rank in a session of its own
        die_with_parent(int(launcher))
    parser = _parser()
    given = parser.parse_args(arguments)
    config = load_config(given.config, given.set)
    needed = config.task_rules.training_inputs
    if {name for name in _INPUTS if getattr(given, name)} != set(needed):
        flags = " and ".join(f"--{name}".replace("_", "-") for name in needed)
        parser.error(f"the task is {config.task}, which takes {flags}; --set task=NAME changes it")
    world_size = config.train.world_size
    placement = (
        placement_of_job(given.job, world_size or 1, os.environ)
        if given.job
        else detect_placement(os.environ, world_size)
    )
    if placement is None and world_size and world_size > 1:
        from chainlab.training.distributed.launcher import launch_local

        command = [sys.executable, "-m", "chainlab", "train", *arguments]
        return launch_local(command, world_size, given.directory / "log")

    stop = StopRequest()
    with handling(STOP_SIGNALS, stop.note):  # from before the slow imports
        from chainlab.training.session import train

        make_task = partial(TASKS[config.task].trainer, given, config)
        try:
            train(make_task, config, given.directory, placement, stop, given.resume_from)
        except Interrupted as interruption:
            return interruption.exit_status
        except PeerError as error:
            # On the way out, Python would wait for threads that are stuck in a collective.
            print(f"chainlab: error: {error}", file=sys.stderr, flush=True)
            if "TORCHELASTIC_RUN_ID" in os.environ:  # its agent blames the rank that ends first
                deadline = time.monotonic() + _SECONDS_FOR_THE_CULPRIT
                while not stop.signum and time.monotonic() < deadline:
                    time.sleep(0.05)
            os._exit(1)
        except KeyboardInterrupt:  # told to stop while waiting for the other ranks, or the lock
            return 128 + (stop.signum or signal.SIGINT)
    return 0


def _parser() -> Parser:
    parser = Parser(
        "chainlab train",
        "Train a network, by default on chain egs. The same command again resumes from the newest "
        "checkpoint.",
    )
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="where checkpoints, info files and logs go")
    add("--egs", type=Path, metavar="DIR", help="chain: ours, or stock Kaldi's")
    add(
        "--den-fst",
        action="append",
        metavar="FILE",
        help="chain: the denominator FST; for egs with several outputs, OUTPUT=FILE for each",
    )
    add("--data", type=Path, action="append", metavar="DIR", help="ctc, enhance: may be repeated")
    add("--dev", type=Path, metavar="DIR", help="ctc, enhance: the data to validate on")
    add_config_options(parser)
    add("--resume-from", type=Path, metavar="CHECKPOINT", help="go on from this one instead")
    add(
        "--job",
        type=positive_int,
        metavar="N",
        help="be the Nth of train.world_size ranks, as in `$cmd JOB=1:4 LOG ... --job JOB`",
    )
    add_trust_option(parser)
    return parser
