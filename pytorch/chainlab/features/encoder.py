"""A frozen encoder's output, as the frames that a small network learns from."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import soxr

from chainlab.audio.distortion import Signal
from chainlab.errors import InputError
from chainlab.features.front_end import Frames, FrontEnd
from chainlab.files.atomic import write_text
from chainlab.networks.session import Network

SAMPLE_RATE, WINDOW, HOP = 16000, 400, 320
DESCRIPTION = "encoder.json"
_VERSION = 1
# In frames. Whisper has positions for 1,500, and attention costs the square of the length.
_LONGEST_PIECE, _MARGIN = 1100, 100
_LOWEST_OUTPUT = 2 / 3


@dataclass(frozen=True)
class Description:
    """Where an encoder came from, and how much of it is kept."""

    source: str
    revision: str | None
    licence: str | None
    layers: int
    dim: int
    normalises: bool
    """Whether it takes samples with a mean of 0 and a variance of 1."""
    digest: str
    version: int = _VERSION

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / DESCRIPTION).read_bytes())
            if stored["version"] > _VERSION:
                raise InputError(folder, "was written by a newer chainlab; upgrade")
            return cls(**stored)
        except (ValueError, KeyError, TypeError):
            raise InputError(folder / DESCRIPTION, "is damaged; copy or make it again") from None

    def write(self, folder: Path) -> None:
        write_text(folder / DESCRIPTION, json.dumps(asdict(self), indent=2) + "\n")

    def lower_outputs(self, outputs: int, tuned_layers: int = 0) -> list[int]:
        """The layers, counted from 1, whose outputs come before the last one's in a frame.

        All the `outputs` are evenly spaced in the top third. The top `tuned_layers` are left to
        the network, and a frame ends with their input.
        """
        spaced = np.linspace(self.layers, _LOWEST_OUTPUT * self.layers, outputs)
        lower = {max(1, round(layer)) for layer in spaced} - {self.layers}
        return sorted({min(layer, self.layers - tuned_layers) for layer in lower})


class Encoder(FrontEnd):
    """It hears a whole utterance at once, so its frames come only at the utterance's end."""

    def __init__(self, file: Path, sample_rate: int, dim: int, device: str = "cpu") -> None:
        """`file` is its network, from `samples` at 16 kHz to `frames`."""
        self.file, self.sample_rate, self.dim, self._device = file, sample_rate, dim, device
        self.hop = sample_rate * HOP // SAMPLE_RATE

    @property
    def frames_per_second(self) -> float:
        return SAMPLE_RATE / HOP

    @cached_property
    def network(self) -> Network:
        """Loaded on first use: most steps ask only for the frames' size."""
        return Network(self.file, self._device)

    def compute(self, utterances: Iterable[Signal]) -> Iterator[Frames]:
        return map(self._frames, utterances)

    def pieces(self, samples: Signal) -> Iterator[tuple[Signal, slice]]:
        """What the network is to hear of an utterance, each with the frames to keep of it."""
        if self.sample_rate != SAMPLE_RATE:
            samples = soxr.resample(samples, self.sample_rate, SAMPLE_RATE)
        count = max(0, 1 + (len(samples) - WINDOW) // HOP)
        edges = np.linspace(0, count, 1 + -(-count // _LONGEST_PIECE)).astype(int)
        for first, last in pairwise(edges):
            start = max(0, first - _MARGIN)
            heard = samples[start * HOP : (last + _MARGIN) * HOP + WINDOW]
            yield heard.astype(np.float32), slice(first - start, last - start)

    def joined(self, pieces: Iterable[Frames]) -> Frames:
        return np.concatenate([np.zeros((0, self.dim), np.float32), *pieces])

    def _frames(self, samples: Signal) -> Frames:
        pieces = self.pieces(samples)
        return self.joined(self.network(samples=x[None])["frames"][0, kept] for x, kept in pieces)
