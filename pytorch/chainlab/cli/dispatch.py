"""`chainlab dispatch`: Kaldi's `$cmd`, for this host, Grid Engine and Slurm.

A recipe calls it hundreds of times, so the local path imports only the standard library.
"""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser, positive_int
from chainlab.jobs.array import JobArray, Resources
from chainlab.jobs.local import run_locally

_MEGABYTES = {"K": 2**-10, "M": 1, "G": 2**10, "T": 2**20}


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    task_range = None
    if options.words and re.fullmatch(r"\w+=[^/.]*", options.words[0]):
        task_range, *rest = options.words
        parser.parse_args(rest, options)  # as in Kaldi, options may follow the range too
    if len(options.words) < 2:
        parser.error("expected a log file and a command")
    array = JobArray.parse(task_range, options.words[0], options.words[1:])
    resources = Resources(options.gpu, options.mem, options.num_threads, options.max_jobs_run)
    if options.config and not options.scheduler:
        parser.error("--config describes a cluster: add --scheduler sge or --scheduler slurm")
    if options.scheduler in (None, "local"):
        return run_locally(array, resources)

    from chainlab.jobs.cluster.driver import run_on_cluster
    from chainlab.jobs.cluster.site import Site

    site = Site.read(options.config) if options.config else Site()
    return run_on_cluster(array, resources, options.scheduler, site)


def _parser() -> Parser:
    parser = Parser(
        "chainlab dispatch",
        "Run COMMAND in bash, once for each number that JOB stands for, and wait for all tasks.",
        usage="%(prog)s [OPTION]... [JOB=1:N] LOG COMMAND...",
        epilog=r"Example: chainlab dispatch JOB=1:4 log/sort.JOB.log sort in.JOB \> out.JOB",
    )
    add = parser.add_argument
    add("--scheduler", choices=["local", "sge", "slurm"], help="default: local")
    add("--config", type=Path, metavar="SITE.yaml", help="the site's queue names and options")
    add("--gpu", type=_count, default=0, metavar="N", help="GPUs per task")
    add("--mem", type=_megabytes, metavar="SIZE", help="memory per task, such as 500M or 4G")
    add("--num-threads", type=positive_int, metavar="N", help="cores per task")
    add("--max-jobs-run", type=positive_int, metavar="N", help="most tasks to run at once")
    add("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def _megabytes(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([KMGT])B?", text.upper())
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"expected a size such as 500M or 4G, not {text!r}")
    return math.ceil(float(match[1]) * _MEGABYTES[match[2]])
