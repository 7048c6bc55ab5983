"""How long the loss, a training step and an encoder take on each device."""

import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import torch

from chainlab.doctor import examples
from chainlab.doctor.encoder import noises, random_encoder
from chainlab.doctor.examples import FRAMES, chain_example
from chainlab.doctor.training_step import AUGMENTED, TrainingStep
from chainlab.features.encoder import SAMPLE_RATE
from chainlab.lfmmi.loss import ChainLoss
from chainlab.lfmmi.selection import choose_backend

_STEPS = {"cpu": 3, "cuda": 60}  # a GPU spends some of its first on recording CUDA graphs
_SEQUENCES = {"cpu": (32, 128), "cuda": (32, 128, 512)}
_UTTERANCES = {"cpu": 3, "cuda": 400}

Timing = tuple[str, Callable[[], str]]
"""What is timed, and what times it."""


def timings(device: torch.device) -> Iterator[Timing]:
    sizes, kernels = _SEQUENCES[device.type], choose_backend("auto", torch.empty(0, device=device))
    for backend, sequences in (*((kernels, size) for size in sizes), ("torch", sizes[0])):
        yield f"loss, {backend}, {sequences} × {FRAMES}", partial(_loss, device, backend, sequences)
    for optimiser in ("adamw", "muon"):
        settings = (f"train.optimiser={optimiser}", "train.precision=auto", *AUGMENTED)
        for sequences in sizes[: 1 if device.type == "cpu" else None]:
            name = f"step, {optimiser}, {sequences} × {FRAMES}"
            yield name, partial(_step, device, settings, sequences)
    if find_spec("transformers"):
        yield "Whisper base's encoder", partial(_encoder, device)


def _loss(device: torch.device, backend: str, sequences: int) -> str:
    graph, supervision, output = chain_example(sequences, examples.PRODUCTION)
    supervision, output = supervision.to(device), output.to(device).requires_grad_()
    criterion = ChainLoss(graph, backend=backend)

    def run() -> None:
        (gradient,) = torch.autograd.grad(criterion(output, supervision).loss, output)
        gradient[0, 0, 0].item()  # waits for the device

    return f"{1e3 * _median_seconds(run):.1f} ms"


def _step(device: torch.device, settings: tuple[str, ...], sequences: int) -> str:
    step = TrainingStep(device, sequences, examples.PRODUCTION, settings)
    seconds = _median_seconds(step.take, _STEPS[device.type])
    return f"{1e3 * seconds:.1f} ms, {sequences * FRAMES / seconds:,.0f} output frames a second"


def _encoder(device: torch.device) -> str:
    from chainlab.encoders.batches import BatchedEncoder

    utterances = noises(_UTTERANCES[device.type])
    with random_encoder() as stored:
        compute = (
            BatchedEncoder(stored, device).compute if device.type == "cuda" else stored.compute
        )
        seconds = _median_seconds(lambda: deque(compute(utterances), 0))
    return f"{sum(map(len, utterances)) / SAMPLE_RATE / seconds:,.0f} times real time"


def _median_seconds(run: Callable[[], object], rounds: int = 3) -> float:
    seconds = []
    for _ in range(1 + rounds):  # the first compiles
        began = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:])
