"""Checks of all that runs on a GPU besides the chain loss, against the same on the CPU."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import torch
import torch.distributed as dist
from torch import Tensor, nn

from chainlab.config.schema import Config
from chainlab.doctor.encoder import noises, random_encoder
from chainlab.doctor.examples import SMALL
from chainlab.doctor.training_step import AUGMENTED, TrainingStep
from chainlab.errors import ChainlabError
from chainlab.features.encoder import SAMPLE_RATE, Encoder
from chainlab.models.ctc.network import CtcNetwork
from chainlab.models.enhance.generator import Generator
from chainlab.networks.session import is_built_for_gpus
from chainlab.tasks.ctc.loss import Labels, ctc_loss

_CPU = torch.device("cpu")
_STEPS, _SEQUENCES = 8, 8
# Rounding gives far less, even in 16 bits or in int8, and a wrong result about 1.
_TOLERANCE = 0.1
_TRAININGS = (
    *(("tdnnf", "adamw", precision) for precision in ("fp32", "fp16")),
    *((network, "muon", "auto") for network in ("tdnnf", "cnn_tdnnf", "conformer")),
)


def checks(device: torch.device) -> Iterator[tuple[str, Callable[[], str]]]:
    for choices in _TRAININGS:
        yield ", ".join(choices), partial(training, device, *choices)
    for name, check in {"waits": waits, "CTC": ctc, "enhancer": enhancer, "NCCL": nccl}.items():
        yield name, partial(check, device)
    if find_spec("transformers"):
        for runtime in ("torch", *["onnxruntime"] * is_built_for_gpus()):
            yield f"encoder on {runtime}", partial(encoder, device, runtime)


def training(device: torch.device, network: str, optimiser: str, precision: str) -> str:
    """Compares what some steps gain. The first objective is the same for any network."""
    settings = (f"model.network={network}", f"train.optimiser={optimiser}")
    found = _gains(device, (*settings, f"train.precision={precision}"))
    return _compare(found, _gains(_CPU, (*settings, "train.precision=fp32")))


def waits(device: torch.device) -> str:
    step = TrainingStep(device, _SEQUENCES, SMALL, ("train.optimiser=muon", *AUGMENTED))
    for _ in range(2 * _STEPS):  # these check the kernels, and record CUDA graphs
        step.take()
    with warnings.catch_warnings(record=True, action="always") as caught:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            failures = sum(step.take()["failed"] for _ in range(_STEPS))
        finally:
            torch.cuda.set_sync_debug_mode("default")
    places = [
        f"{x.filename}:{x.lineno}" for x in caught if "called a synchronizing" in str(x.message)
    ]
    if failures:
        raise ChainlabError(
            "a step with SpecAugment and dropout was not finite; please report this"
        )
    if len(places) > _STEPS:
        raise ChainlabError(
            f"a step waits for the GPU at {sorted(set(places))}; please report this"
        )
    return "a step waits for the GPU once"


def ctc(device: torch.device) -> str:
    def gradient(device: torch.device) -> Tensor:
        torch.manual_seed(0)
        network = CtcNetwork(Config().ctc, 80, [()] * 30).eval()
        features, lengths = torch.randn(2, 200, 80), torch.tensor([200, 120])
        output, frames = network.to(device)(features.to(device), lengths.to(device))
        return _gradient(network, ctc_loss(output, Labels.of([[1, 2, 2], [3]], frames.cpu()), 1))

    return _compare(gradient(device), gradient(_CPU))


def enhancer(device: torch.device) -> str:
    def gradient(device: torch.device) -> Tensor:
        torch.manual_seed(0)
        network = Generator(Config().enhance.wavenet, Config().enhance.postnet).eval()
        noisy, clean = torch.randn(2, 2, 8192).to(device)
        return _gradient(network, (network.to(device)(noisy) - clean).square().sum())

    return _compare(gradient(device), gradient(_CPU))


def nccl(device: torch.device) -> str:
    store = dist.HashStore()  # type: ignore[attr-defined]
    dist.init_process_group("nccl", store=store, rank=0, world_size=1)
    try:
        with torch.cuda.device(device):
            dist.all_reduce(values := torch.arange(1.0, 9.0, device=device))
            return f"one rank: {_compare(values.cpu(), torch.arange(1.0, 9.0))}"
    finally:
        dist.destroy_process_group()


def encoder(device: torch.device, runtime: str) -> str:
    """Stage 2 runs it on torch, and recognition on onnxruntime."""
    with random_encoder() as stored:
        expected = stored.joined(stored.compute(noises(3)))
        if runtime == "torch":
            from chainlab.encoders.batches import BatchedEncoder

            frames = BatchedEncoder(stored, device).compute(noises(3))
        else:
            frames = Encoder(stored.file, SAMPLE_RATE, stored.dim, device.type).compute(noises(3))
        found, mean = stored.joined(frames), expected.mean(0)  # most of a random network's output
    return _compare(*(torch.from_numpy(each - mean) for each in (found, expected)))


def _gains(device: torch.device, settings: tuple[str, ...]) -> Tensor:
    step = TrainingStep(device, _SEQUENCES, SMALL, ("model.dropout_schedule=0", *settings))
    objectives = torch.tensor([step.take().mean("objf") for _ in range(_STEPS)])
    return objectives - objectives[0]


def _gradient(network: nn.Module, loss: Tensor) -> Tensor:
    parts = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
    return torch.cat([part.flatten() for part in parts]).cpu()


def _compare(found: Tensor, expected: Tensor) -> str:
    error = float((found - expected).norm() / expected.norm())
    if math.isnan(error) or error > _TOLERANCE:
        raise ChainlabError(f"it differs from the CPU's by {error:.1%}; please report this")
    return f"within {error:.2%} of the CPU's"
