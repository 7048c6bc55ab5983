"""A trained enhancer, run over audio of any length."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch

from chainlab.audio.distortion import Signal
from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.config.enhance import PostnetConfig, WavenetConfig
from chainlab.errors import InputError
from chainlab.models.enhance.generator import Generator

CHUNK = 2**16
_PREFIX = "generator."


class Enhancer:
    def __init__(self, path: Path, device: torch.device) -> None:
        """`path` is a bundle or a checkpoint."""
        checkpoint = load_checkpoint(
            path if path.is_file() else Bundle.open(path).file(BUNDLED_NETWORK)
        )
        task, weights = checkpoint["task"], checkpoint["state_dict"].items()
        if task["name"] != "enhance":
            raise InputError(path, f"is a model for {task['name']}; name an enhancer")
        self.sample_rate: int = task["sample_rate"]
        self._network = Generator(
            WavenetConfig(**task["wavenet"]), PostnetConfig(**task["postnet"])
        )
        own = {
            name.removeprefix(_PREFIX): each for name, each in weights if name.startswith(_PREFIX)
        }
        self._network.load_state_dict(own)
        self._network.to(device).eval()
        self._device = device

    def stream(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        """Each chunk is given all the context that it depends on, so there are no seams."""
        context = self._network.context
        held: Signal = np.zeros(0, np.float32)
        done = 0  # of the samples held, those that are only context
        for block in blocks:
            held = np.concatenate([held, block])
            while len(held) >= (end := done + CHUNK) + context:
                yield self._run(held[: end + context])[done:end]
                held, done = held[max(0, end - context) :], min(end, context)
        if len(held) > done:
            yield self._run(held)[done:]

    @torch.inference_mode()
    def _run(self, samples: Signal) -> Signal:
        noisy = torch.tensor(samples, dtype=torch.float32, device=self._device)
        enhanced: Signal = self._network(noisy[None])[0].cpu().numpy()
        return enhanced
