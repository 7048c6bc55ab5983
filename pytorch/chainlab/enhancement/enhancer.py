"""A trained enhancer, run over audio of any length."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.bundle.manifest import Bundle
from chainlab.networks.session import NETWORK, Network, Run

CHUNK = 2**16
_SNR_REACH_SECONDS, _FADE_DB, _SILENCE = 2, 5, 1e-12


@dataclass(frozen=True)
class EnhancerShape:
    """What `bundle.json` says of an enhancer's network."""

    context: int
    """The samples on each side that an output depends on."""
    clean_snr: float | None
    """Speech that stands so many decibels above its noise is left as it is."""


class Enhancer:
    def __init__(
        self, run: Run, shape: EnhancerShape, sample_rate: int, clean_snr: float | None = None
    ) -> None:
        """`run` goes from `noisy` samples to `enhanced` ones. `clean_snr` replaces the shape's."""
        self._run, self._context, self.sample_rate = run, shape.context, sample_rate
        self._clean_snr = shape.clean_snr if clean_snr is None else clean_snr

    @classmethod
    def of_bundle(cls, bundle: Bundle, device: str, clean_snr: float | None = None) -> Self:
        if bundle["task"] != "enhance":
            raise bundle.wrong_task("name an enhancer")
        network, shape = (
            Network(bundle.file(NETWORK), device),
            bundle.section("network", EnhancerShape),
        )
        return cls(network, shape, bundle["sample_rate"], clean_snr)

    def stream(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        pairs = _in_chunks(self._pair, blocks, self._context)
        if self._clean_snr is None:
            return (enhanced for _, enhanced in pairs)
        reach = _SNR_REACH_SECONDS * self.sample_rate
        return _in_chunks(partial(_spare_clean_speech, self._clean_snr, reach), pairs, reach)

    def _pair(self, samples: Signal) -> Signal:
        """Two rows: the samples as they are, and enhanced."""
        noisy = samples[None].astype(np.float32)
        return np.concatenate([noisy, self._run(noisy=noisy)["enhanced"]])


def _spare_clean_speech(clean_snr: float, reach: int, pair: Signal) -> Signal:
    """Where the network finds hardly any noise, the samples stay as they were.

    It would take away faint sounds of speech with the hiss, and a recogniser needs those.
    """
    noisy, enhanced = pair
    removed = noisy - enhanced
    speech, noise = (_power_within(reach, each) + _SILENCE for each in (enhanced, removed))
    strength = ((clean_snr - 10 * np.log10(speech / noise)) / _FADE_DB).clip(0, 1)
    spared: Signal = (noisy - strength * removed).astype(np.float32)
    return spared


def _power_within(reach: int, samples: Signal) -> Signal:
    """Around each sample, with silence beyond the edges."""
    width = 2 * reach + 1
    sums = np.pad(np.square(samples), (reach + 1, reach)).cumsum(dtype=np.float64)
    power: Signal = ((sums[width:] - sums[:-width]) / width).astype(np.float32)
    return power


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
