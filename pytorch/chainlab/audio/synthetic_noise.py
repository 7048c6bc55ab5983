"""Noises made from random numbers, so that an enhancer hears more kinds than anyone has recorded.

Each maker takes the times of its samples, in seconds, and gives a signal at any level.
"""

import numpy as np
from numpy.random import Generator

from chainlab.audio.distortion import Signal

_TABLE = 2048


def coloured(times: Signal, generator: Generator) -> Signal:
    """From brown to blue, with a few resonances."""
    bins = len(times) // 2 + 1
    octaves = np.log2(np.arange(bins) / bins + 2.0 ** generator.uniform(-8, -3))
    decibels = generator.uniform(-7, 2) * octaves
    for centre in generator.uniform(-6, 0, generator.integers(4)):
        width = _between(0.03, 1, generator)
        decibels += generator.uniform(0, 20) * np.exp(-(((octaves - centre) / width) ** 2))
    spectrum = generator.normal(size=2 * bins).view(complex) * 10 ** (decibels / 20)
    return np.fft.irfft(spectrum, len(times))


def gusts(times: Signal, generator: Generator) -> Signal:
    """Noise that swells and fades, as wind and traffic do."""
    decibels = generator.uniform(2, 10) * _wander(times, _between(0.5, 12, generator), generator)
    return coloured(times, generator) * np.power(10, decibels / 20)


def hum(times: Signal, generator: Generator) -> Signal:
    """The mains, or a motor whose speed drifts."""
    if generator.random() < 0.25:
        pitch = np.full(len(times), generator.choice([50, 60, 100, 120]))
    else:
        drift = _between(0.005, 0.15, generator) * _wander(times, 2, generator)
        pitch = _between(30, 500, generator) * np.exp(drift)
    tone = _harmonics(pitch * times[1], generator.uniform(0, 1.2), generator)
    return _unit(tone) + _between(0.03, 1, generator) * _unit(coloured(times, generator))


def knocks(times: Signal, generator: Generator) -> Signal:
    """Short bursts, at a steady rate or at random."""
    count = max(1, round(_between(1, 60, generator) * times[-1]))
    strikes = np.zeros(len(times))
    if generator.random() < 0.5:
        strikes[generator.integers(len(times) // count) :: len(times) // count] = 1
    else:
        strikes[generator.integers(len(times), size=count)] = generator.lognormal(size=count)
    decay = np.exp(-times / _between(0.001, 0.08, generator))
    envelope = np.fft.irfft(np.fft.rfft(strikes) * np.fft.rfft(decay), len(times))
    floor = _between(0.003, 0.3, generator) * envelope.max()
    return np.asarray(coloured(times, generator) * (envelope + floor))


def thuds(times: Signal, generator: Generator) -> Signal:
    """A few blows in near silence, such as doors and steps. Each is about as long as a syllable."""
    envelope = np.full(len(times), _between(0.001, 0.03, generator))
    rise, decay = _between(0.0005, 0.02, generator), _between(0.008, 0.12, generator)
    count = max(1, round(_between(0.5, 4, generator) * times[-1]))
    for start in generator.uniform(0, times[-1], count):
        age = (times - start).clip(0)
        envelope += generator.uniform(0.3, 1) * np.minimum(age / rise, 1) * np.exp(-age / decay)
    return np.asarray(coloured(times, generator) * envelope)


def music(times: Signal, generator: Generator) -> Signal:
    """Some voices, each a run of struck or held notes."""
    total = np.zeros(len(times))
    for _ in range(generator.integers(1, 5)):
        notes, age = np.divmod(times + generator.random(), _between(0.12, 1, generator))
        semitones = generator.integers(15, size=int(notes[-1]) + 1)[notes.astype(int)]
        pitch = _between(50, 900, generator) * 2 ** (semitones / 12)
        tone = _harmonics(pitch * times[1], generator.uniform(0.7, 2.5), generator)
        total += _unit(tone * np.exp(-age * _between(0.5, 12, generator)))
    return total


MAKERS = (coloured, gusts, hum, knocks, thuds, music)


def _harmonics(cycles_per_sample: Signal, slope: float, generator: Generator) -> Signal:
    """Of random strengths, which fall as their number to the power of `slope`."""
    count = int(np.clip(0.5 / cycles_per_sample.max(), 1, _TABLE // 8))
    strengths = generator.normal(size=2 * count).view(complex) / np.arange(1, count + 1) ** slope
    cycle = np.fft.irfft(np.pad(strengths, (1, 0)), _TABLE)
    places = (np.cumsum(cycles_per_sample) * _TABLE).astype(int)
    return np.asarray(cycle[places % _TABLE])


def _wander(times: Signal, turns_per_second: float, generator: Generator) -> Signal:
    places = times * turns_per_second + generator.random()
    turns = np.arange(int(places[-1]) + 2)
    return np.interp(places, turns, generator.normal(size=len(turns)))


def _between(low: float, high: float, generator: Generator) -> float:
    """Evenly on a logarithmic scale."""
    return float(low * (high / low) ** generator.random())


def _unit(signal: Signal) -> Signal:
    return signal / float(signal.std())
