"""A frozen encoder's output, as the frames that a small network learns from."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soxr

from chainlab.audio.distortion import Signal
from chainlab.errors import ChainlabError, require_extra
from chainlab.features.encoders.store import HOP, SAMPLE_RATE, WINDOW, Description
from chainlab.features.front_end import Frames, FrontEnd

if TYPE_CHECKING:
    from torch import nn

# In frames. Whisper has positions for 1,500, and attention costs the square of the length.
_LONGEST_PIECE, _MARGIN = 1100, 100
_LOWEST_OUTPUT = 2 / 3


class Encoder(FrontEnd):
    """It hears a whole utterance at once, so its frames come only at the utterance's end."""

    def __init__(
        self,
        folder: Path,
        sample_rate: int,
        precision: str,
        outputs: int = 1,
        tuned_layers: int = 0,
    ) -> None:
        """A frame has the outputs of so many layers, evenly spaced in the top third.

        The top `tuned_layers` are left to the network, and a frame ends with their input.
        """
        self.folder, self.description = folder, Description.read(folder)
        top, self.tuned_layers = self.description.layers, tuned_layers
        if tuned_layers >= top:
            raise ChainlabError(f"the encoder has {top} layers; set encoder.tuned_layers to fewer")
        spaced = np.linspace(top, _LOWEST_OUTPUT * top, outputs)
        lower = {max(1, round(layer)) for layer in spaced} - {top}
        self._lower = sorted({min(layer, top - tuned_layers) for layer in lower})
        self.sample_rate, self.dim = sample_rate, self.description.dim * (len(self._lower) + 1)
        self.hop = sample_rate * HOP // SAMPLE_RATE
        self._precision = precision

    @property
    def frames_per_second(self) -> float:
        return SAMPLE_RATE / HOP

    @cached_property
    def network(self) -> "nn.Module":
        """Loaded on first use: most steps ask only for the frames' size."""
        require_extra("encoder", "transformers")
        from chainlab.features.encoders.networks import load_network

        return load_network(self.folder, self.description, self._lower, self.tuned_layers)

    def compute(self, utterances: Iterable[Signal]) -> Iterator[Frames]:
        return map(self._frames, utterances)

    def _frames(self, samples: Signal) -> Frames:
        if self.sample_rate != SAMPLE_RATE:
            samples = soxr.resample(samples, self.sample_rate, SAMPLE_RATE)
        count = max(0, 1 + (len(samples) - WINDOW) // HOP)
        edges = np.linspace(0, count, 1 + -(-count // _LONGEST_PIECE)).astype(int)
        pieces = [np.zeros((0, self.dim), np.float32)]
        for first, last in pairwise(edges):
            start = max(0, first - _MARGIN)
            frames = self._encode(samples[start * HOP : (last + _MARGIN) * HOP + WINDOW])
            pieces.append(frames[first - start : last - start])
        return np.concatenate(pieces)

    def _encode(self, samples: Signal) -> Frames:
        import torch

        from chainlab.kernels.precision import autocast_type

        dtype = autocast_type(self._precision, torch.device("cpu"))
        network = self.network
        with torch.inference_mode(), torch.autocast("cpu", dtype, enabled=dtype is not None):
            frames: Frames = (
                network(torch.tensor(samples, dtype=torch.float32)[None])[0].float().numpy()
            )
        return frames
