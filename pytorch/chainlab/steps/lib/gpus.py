"""Gives each GPU one job of a step that runs a pretrained encoder."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

from chainlab.config.schema import Config
from chainlab.networks.session import gpu_build_command, is_built_for_gpus

_VISIBLE = "CUDA_VISIBLE_DEVICES"
_SUBMITS = re.compile(r"\b(sge|slurm|queue|pbs)\b")
_ASKS_FOR_A_GPU = re.compile(r"--gpu[ =]+[1-9]")


def encoder_device(dispatcher: str, config: Config) -> str:
    """For stage 2: `auto`, or `cpu`. A scheduler's job may take only a GPU that it asked for."""
    is_allowed = not _SUBMITS.search(dispatcher) or _ASKS_FOR_A_GPU.search(dispatcher)
    is_wanted = config.train.device != "cpu" and not config.encoder.tuned_layers
    return "auto" if is_allowed and is_wanted else "cpu"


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

    try:
        torch.ones(1, device="cuda").item()  # a build may have no kernels for the card
    except (AssertionError, RuntimeError):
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
