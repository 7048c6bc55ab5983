"""The checks of torch, the GPUs and the loss."""

import shutil
import subprocess

import torch

from chainlab.doctor.examples import SMALL, chain_example
from chainlab.errors import ChainlabError
from chainlab.lfmmi.backend import Evaluation
from chainlab.lfmmi.reference import TorchBackend
from chainlab.lfmmi.selection import choose_backend, unchecked_backend
from chainlab.lfmmi.self_check import REINSTALL_TORCH, compare, explain

_LEAK = 0.1


def devices() -> list[torch.device]:
    gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    return [torch.device("cpu"), *(torch.device("cuda", index) for index in gpus)]


def torch_build() -> str:
    return f"{torch.__version__}, {torch.get_num_threads()} thread(s)"


def driver() -> str:
    if not shutil.which("nvidia-smi"):
        return "no NVIDIA driver, so training runs on the CPU"
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True)
    cards = "; ".join(dict.fromkeys(answer.stdout.strip().splitlines()))
    if answer.returncode:
        raise ChainlabError(f"nvidia-smi failed ({cards}); have the driver installed again")
    if not torch.cuda.is_available():
        raise ChainlabError(f"torch {torch.__version__} cannot use {cards}; {REINSTALL_TORCH}")
    return cards


def loss(device: torch.device) -> str:
    graph, supervision, output = chain_example(4, SMALL)
    expected = TorchBackend(graph, _LEAK).evaluate(output, supervision, need_gradient=True)
    try:
        output, supervision = output.to(device), supervision.to(device)
        name = choose_backend("auto", output)
        found = unchecked_backend(name, graph, _LEAK).evaluate(output, supervision, True)
        expected = Evaluation(*(each.to(device) for each in expected if each is not None))
        compare(found, expected, supervision.deriv_weights.numel())
    except Exception as error:  # compilers and drivers raise all kinds
        cure = "Until then, set loss.backend=torch"
        raise ChainlabError(f"it failed: {explain(error)}. {cure}") from None
    return f"the {name} back end agrees with the reference"
