"""Utterances with stored spectra, and minibatches of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from chainlab.errors import InputError
from chainlab.files.text import split_words
from chainlab.kaldi.archive import read_matrix_at
from chainlab.kaldi.tables import read_table
from chainlab.text.units import Tokeniser

_LENGTH_JITTER = 0.1
# A convolution is compiled anew for each shape, which takes half as long as running it. With few
# enough lengths, all the shapes stay in oneDNN's cache.
_MIN_LENGTH_STEP, _LENGTHS_IN_AN_OCTAVE = 8, 16

Numbers = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Example:
    key: str
    location: str
    frames: int
    units: tuple[str, ...]

    def read(self) -> Tensor:
        return torch.from_numpy(read_matrix_at(self.location)).float()

    def least_frames(self, subsampling: int) -> int:
        """Each unit takes an output frame, and so does the blank between two that are the same."""
        repeats = sum(map(str.__eq__, self.units, self.units[1:]))
        return (len(self.units) + repeats - 1) * subsampling + 1


def read_examples(data: Path, tokeniser: Tokeniser) -> list[Example]:
    if not (data / "feats.scp").exists():
        raise InputError(data, "has no feats.scp; make it with steps/make_spectra.sh")
    locations, lengths, text = (
        read_table(data / name) for name in ("feats.scp", "utt2num_frames", "text")
    )
    # Perturbed copies share their text, and pinyin is slow to look up.
    units = {line: tuple(tokeniser.split(split_words(line))) for line in set(text.values())}
    keys = sorted(locations.keys() & lengths.keys() & text.keys())
    return [Example(key, locations[key], int(lengths[key]), units[text[key]]) for key in keys]


def bucketed(
    examples: Sequence[Example], size: int, frames: float, seed: tuple[int, int] | None
) -> list[Numbers]:
    """Minibatches of similar lengths, with at most `size` examples and about so many `frames`.

    With a seed, their members and their order are random.
    """
    lengths = np.array([example.frames for example in examples], float)
    generator = np.random.default_rng(seed)
    if seed:
        lengths *= 1 + _LENGTH_JITTER * generator.random(len(lengths))
        frames *= 1 + _LENGTH_JITTER / 2
    order, minibatches, start = lengths.argsort(kind="stable"), list[Numbers](), 0
    while start < len(order):
        candidates = order[start : start + size]
        padded_sizes = lengths[candidates] * np.arange(1, len(candidates) + 1)
        minibatches.append(candidates[: max(1, padded_sizes.searchsorted(frames, "right"))])
        start += len(minibatches[-1])
    if seed:
        generator.shuffle(minibatches)
    return minibatches


def stretched(features: Tensor, factor: float, least_frames: int) -> Tensor:
    """Faster or slower at the same pitch, by dropping or repeating evenly spaced frames."""
    frames = max(round(len(features) * factor), min(least_frames, len(features)), 1)
    return features[np.linspace(0, len(features) - 1, frames).round().astype(int)]


def padded(features: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """[sequences, frames, dim], and the lengths."""
    lengths = list(map(len, features))
    joined = pad_sequence(list(features), batch_first=True)
    octave = 2 ** max(lengths).bit_length() // 2
    step = max(_MIN_LENGTH_STEP, octave // _LENGTHS_IN_AN_OCTAVE)
    return pad(joined, (0, 0, 0, -max(lengths) % step)), torch.tensor(lengths)
