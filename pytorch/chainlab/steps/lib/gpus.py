"""Gives each GPU one job of a step that runs a pretrained encoder."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

from chainlab.networks.session import gpu_build_command, is_built_for_gpus

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_SUBMITS = re.compile(r"\b(sge|slurm|queue|pbs)\b")


def count_jobs(jobs: int, dispatcher: str, runtime: str) -> int:
    """One for each GPU here, or else `jobs`. On a cluster, the scheduler hands out the GPUs."""
    if _SUBMITS.search(dispatcher) or not (gpus := _gpus()):
        return jobs
    if not (cure := _cure(runtime)):
        return len(gpus)
    problem = f"the encoder runs on the CPU, since {runtime} cannot use the GPU"
    print(f"warning: {problem}; {cure}", file=sys.stderr)
    return jobs


def take_gpu(job: int, runtime: str) -> bool:
    """Hide all GPUs but this job's, counted from 1. False if there is none that it can use."""
    if gpus := _gpus():
        os.environ[_VISIBLE] = gpus[(job - 1) % len(gpus)]
    return bool(gpus) and not _cure(runtime)


def _cure(runtime: str) -> str | None:
    """What `torch` or `onnxruntime` needs before it can use a GPU."""
    if runtime == "onnxruntime":
        return None if is_built_for_gpus() else f"run: {gpu_build_command()}"
    import torch

    from chainlab.lfmmi.self_check import REINSTALL_TORCH

    if not torch.cuda.is_available():
        return REINSTALL_TORCH
    return None if find_spec("transformers") else "install chainlab[encoder]"


def _gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. Asking CUDA itself would fix that variable's value."""
    if not shutil.which("nvidia-smi"):
        return []
    if _VISIBLE in os.environ:
        return [name for name in os.environ[_VISIBLE].split(",") if name not in ("", "-1")]
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True)
    return [] if answer.returncode else answer.stdout.split()
