"""An enhancer's checkpoint: run as it is, or converted to ONNX for a bundle."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from chainlab.bundle.manifest import BUNDLED_NETWORK
from chainlab.config.enhance import PostnetConfig, WavenetConfig
from chainlab.enhancement.enhancer import Enhancer, EnhancerShape
from chainlab.errors import InputError
from chainlab.models.enhance.generator import Generator
from chainlab.tasks.devices import inference_device
from chainlab.training.checkpoint import load_checkpoint

GENERATOR = "generator."
"""What the names of its weights start with. The others are the discriminators'."""
_TRIED_SHAPES = ((2, 5000), (1, 1), (1, 20001))


def checkpoint_enhancer(path: Path, device: str, clean_snr: float | None = None) -> Enhancer:
    """It runs on torch, and so needs no conversion."""
    generator, shape, sample_rate = _load(path)
    generator.to(chosen := inference_device(device))

    @torch.inference_mode()
    def run(noisy: NDArray[Any]) -> dict[str, NDArray[Any]]:
        return {"enhanced": generator(torch.tensor(noisy, device=chosen)).cpu().numpy()}

    return Enhancer(run, shape, sample_rate, clean_snr)


def convert_network(bundle: Path) -> dict[str, Any]:
    from chainlab.models.tracing import random_tensor, trace
    from chainlab.networks.session import NETWORK
    from chainlab.networks.storage import save_model

    generator, shape, _ = _load(bundle / BUNDLED_NETWORK)
    examples = [{"noisy": random_tensor(*each) / 10} for each in _TRIED_SHAPES]
    save_model(trace(generator, examples, ["enhanced"]), bundle / NETWORK)
    return {"network": asdict(shape)}


def _load(path: Path) -> tuple[Generator, EnhancerShape, int]:
    """The last is its sample rate."""
    checkpoint = load_checkpoint(path)
    task, weights = checkpoint["task"], checkpoint["state_dict"].items()
    if task["name"] != "enhance":
        raise InputError(path, f"is a model for {task['name']}; name an enhancer")
    generator = Generator(WavenetConfig(**task["wavenet"]), PostnetConfig(**task["postnet"]))
    own = {name.removeprefix(GENERATOR): x for name, x in weights if name.startswith(GENERATOR)}
    generator.load_state_dict(own)
    shape = EnhancerShape(generator.context, task.get("clean_snr"))
    return generator.eval(), shape, task["sample_rate"]
