"""The checks of torch, the GPUs and the loss, and the loss's timings."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from chainlab.errors import ChainlabError
from chainlab.kaldi.fst import Acceptor
from chainlab.lfmmi.backend import Evaluation
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.loss import ChainLoss
from chainlab.lfmmi.reference import TorchBackend
from chainlab.lfmmi.selection import choose_backend, unchecked_backend
from chainlab.lfmmi.self_check import compare
from chainlab.lfmmi.supervision import Supervision

_LEAK, _FRAMES, _PHONES_PER_CHUNK = 0.1, 50, 16
_SMALL = {"states": 200, "arcs": 2000, "pdfs": 150}
_PRODUCTION = {"states": 3500, "arcs": 77000, "pdfs": 3280}
_MINIBATCHES, _ROUNDS = (32, 128), 3
_CURE = "run CHAINLAB_TORCH=auto local/setup.sh on this machine, or install torch for its driver"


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
        raise ChainlabError(f"torch {torch.__version__} cannot use {cards}; {_CURE}")
    return cards


def loss(device: torch.device) -> str:
    graph, supervision, output = _example(4, **_SMALL)
    expected = TorchBackend(graph, _LEAK).evaluate(output, supervision, need_gradient=True)
    try:
        output, supervision = output.to(device), supervision.to(device)
        name = choose_backend("auto", output)
        found = unchecked_backend(name, graph, _LEAK).evaluate(output, supervision, True)
        expected = Evaluation(*(each.to(device) for each in expected if each is not None))
        compare(found, expected, supervision.deriv_weights.numel())
    except Exception as error:  # compilers and drivers raise all kinds
        reason = f"{type(error).__name__}: {error}".partition("\n")[0]
        cure = _CURE if "no kernel image" in reason else "set loss.backend=torch, and report this"
        raise ChainlabError(f"it failed ({reason}); {cure}") from None
    return f"the {name} back end agrees with the reference"


def timings() -> Iterator[str]:
    """Of the loss and its gradient, on a random graph of production size."""
    for sequences in _MINIBATCHES:
        graph, supervision, on_host = _example(sequences, **_PRODUCTION)
        for device in devices():
            output = on_host.to(device).requires_grad_()
            for name in (choose_backend("auto", output), "torch"):
                if name == "torch" and device.type == "cpu" and sequences > _MINIBATCHES[0]:
                    continue  # it would take minutes
                seconds = _median_seconds(ChainLoss(graph, backend=name), output, supervision)
                size = f"{sequences:4} × {_FRAMES} frames"
                yield f"{device!s:8}{name:8}{size} {1e3 * seconds:9.1f} ms"


def _median_seconds(criterion: ChainLoss, output: Tensor, supervision: Supervision) -> float:
    seconds = []
    for _ in range(1 + _ROUNDS):
        began = time.perf_counter()
        (gradient,) = torch.autograd.grad(criterion(output, supervision).loss, output)
        gradient[0, 0, 0].item()  # waits for the device
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:])


def _example(
    sequences: int, states: int, arcs: int, pdfs: int
) -> tuple[DenominatorGraph, Supervision, Tensor]:
    generator = np.random.default_rng(0)

    def acceptor(sources: np.ndarray, targets: np.ndarray, final_costs: np.ndarray) -> Acceptor:
        labels = generator.integers(1, pdfs + 1, len(sources), np.int32)
        costs = generator.uniform(1, 4, len(sources)).astype(np.float32)
        numbers = (sources.astype(np.int32), targets.astype(np.int32), labels)
        return Acceptor(0, final_costs.astype(np.float32), *numbers, costs)

    sources = np.arange(arcs) * states // arcs
    denominator = acceptor(sources, generator.integers(states, size=arcs), np.zeros(states))
    steps = np.arange(2 * _PHONES_PER_CHUNK - 1)  # each state loops, and goes on to the next
    final_costs = np.append(np.full(_PHONES_PER_CHUNK - 1, np.inf), 0)
    chains = [acceptor(steps // 2, (steps + 1) // 2, final_costs) for _ in range(sequences)]
    supervision = Supervision.pack(chains, pdfs, np.ones(sequences), np.ones((sequences, _FRAMES)))
    output = torch.from_numpy(generator.standard_normal((sequences, _FRAMES, pdfs), np.float32))
    return DenominatorGraph(denominator, pdfs), supervision, output
