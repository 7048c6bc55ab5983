"""A trained enhancer, run over audio of any length."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from chainlab.audio.distortion import Signal
from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.config.enhance import PostnetConfig, WavenetConfig
from chainlab.errors import InputError
from chainlab.models.enhance.generator import Generator
from chainlab.models.enhance.spectrum import moving_mean

CHUNK = 2**16
_PREFIX = "generator."
_SNR_REACH_SECONDS, _FADE_DB, _SILENCE = 2, 5, 1e-12


class Enhancer:
    def __init__(self, path: Path, device: torch.device, clean_snr: float | None = None) -> None:
        """`path` is a bundle or a checkpoint. `clean_snr` replaces its `enhance.clean_snr`."""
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
        self._clean_snr = task.get("clean_snr") if clean_snr is None else clean_snr

    def stream(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        pairs = _in_chunks(self._pair, blocks, self._network.context)
        if self._clean_snr is None:
            return (enhanced for _, enhanced in pairs)
        reach = _SNR_REACH_SECONDS * self.sample_rate
        return _in_chunks(partial(_spare_clean_speech, self._clean_snr, reach), pairs, reach)

    @torch.inference_mode()
    def _pair(self, samples: Signal) -> Signal:
        """Two rows: the samples as they are, and enhanced."""
        noisy = torch.tensor(samples, dtype=torch.float32, device=self._device)[None]
        pair: Signal = torch.cat([noisy, self._network(noisy)]).cpu().numpy()
        return pair


def _spare_clean_speech(clean_snr: float, reach: int, pair: Signal) -> Signal:
    """Where the network finds hardly any noise, the samples stay as they were.

    It would take away faint sounds of speech with the hiss, and a recogniser needs those.
    """
    noisy, enhanced = torch.from_numpy(pair)
    removed = noisy - enhanced
    speech, noise = moving_mean(torch.stack([enhanced, removed]).square(), reach) + _SILENCE
    strength = ((clean_snr - 10 * torch.log10(speech / noise)) / _FADE_DB).clamp(0, 1)
    spared: Signal = (noisy - strength * removed).numpy()
    return spared


def _in_chunks(
    process: Callable[[Signal], Signal], blocks: Iterable[Signal], context: int
) -> Iterator[Signal]:
    """Each chunk is given all the context that it depends on, so there are no seams.

    Time is the last axis.
    """
    held: Signal = np.zeros(0, np.float32)
    done = 0  # of the samples held, those that are only context
    for block in blocks:
        held = np.concatenate([held, block], -1) if held.size else block
        while held.shape[-1] >= (end := done + CHUNK) + context:
            yield process(held[..., : end + context])[..., done:end]
            held, done = held[..., max(0, end - context) :], min(end, context)
    if held.shape[-1] > done:
        yield process(held)[..., done:]
