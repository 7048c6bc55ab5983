"""What a room, a noise, a telephone and a codec do to speech. Signals are mono, in floats."""

import io

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.floating]

_DIRECT_TO_REVERBERANT = 1.0
_OCTAVES, _MAX_EQ_DB = 7, 10
_CLIPPED_AT = (0.25, 0.8)  # of the peak
_SILENCE_BLOCK, _SILENCE_DB = 256, -70
_TELEPHONE_LOW_HZ, _TELEPHONE_HIGH_HZ, _SLOPE_HZ = (60, 300), (3400, 3900), 100


def simulate_room(decay_seconds: float, sample_rate: int, generator: np.random.Generator) -> Signal:
    """An impulse response: the direct sound, then noise that falls by 60 dB in `decay_seconds`."""
    times = np.arange(1, round(decay_seconds * sample_rate)) / sample_rate
    tail = generator.normal(size=len(times)) * 10 ** (-3 * times / decay_seconds)
    return np.concatenate([[_DIRECT_TO_REVERBERANT * np.linalg.norm(tail)], tail])


def reverberate(speech: Signal, response: Signal) -> Signal:
    """As loud and as long as before, and not delayed or inverted: the strongest path is direct."""
    size = 1 << (len(speech) + len(response)).bit_length()
    heard = np.fft.irfft(np.fft.rfft(speech, size) * np.fft.rfft(response, size))
    delay = int(np.abs(response).argmax())
    return _at_power(np.sign(response[delay]) * heard[delay : delay + len(speech)], _power(speech))


def without_silence(noise: Signal) -> Signal:
    """Clips are often padded with zeros, and a stretch of those would leave the speech clean."""
    peaks = np.maximum.reduceat(np.abs(noise), np.arange(0, len(noise), _SILENCE_BLOCK))
    sounds = peaks >= peaks.max() * 10 ** (_SILENCE_DB / 20)
    return noise.compress(np.repeat(sounds, _SILENCE_BLOCK)[: len(noise)])


def random_stretch(noise: Signal, length: int, generator: np.random.Generator) -> Signal:
    """It starts at a random point, and repeats."""
    return np.take(noise, np.arange(length) - generator.integers(len(noise)), mode="wrap")


def add_noise(speech: Signal, noise: Signal, snr: float) -> Signal:
    """`snr` is in dB over the whole signal."""
    return speech + _at_power(noise, _power(speech) / 10 ** (snr / 10))


def equalise(signal: Signal, generator: np.random.Generator) -> Signal:
    """Through a random, smooth frequency response."""
    size = 1 << len(signal).bit_length()
    octaves = np.log2(np.arange(size // 2 + 1) / (size // 2) + 2.0**-_OCTAVES)
    gains = generator.uniform(-_MAX_EQ_DB, _MAX_EQ_DB, _OCTAVES + 1)
    response = 10 ** (np.interp(octaves, np.arange(-_OCTAVES, 1), gains) / 20)
    return np.fft.irfft(np.fft.rfft(signal, size) * response)[: len(signal)]


def through_telephone(signal: Signal, sample_rate: int, generator: np.random.Generator) -> Signal:
    """Only the band that a telephone line or an 8 kHz recording keeps, with random edges."""
    size = 1 << len(signal).bit_length()
    low, high = generator.uniform(*_TELEPHONE_LOW_HZ), generator.uniform(*_TELEPHONE_HIGH_HZ)
    edges = [low - _SLOPE_HZ, low, high, high + _SLOPE_HZ]
    response = np.interp(np.fft.rfftfreq(size, 1 / sample_rate), edges, [0, 1, 1, 0])
    return np.fft.irfft(np.fft.rfft(signal, size) * response)[: len(signal)]


def clip(signal: Signal, generator: np.random.Generator) -> Signal:
    """As when the level was set too high."""
    limit = np.abs(signal).max() * generator.uniform(*_CLIPPED_AT)
    return np.asarray(signal.clip(-limit, limit))


def through_codec(signal: Signal, sample_rate: int, generator: np.random.Generator) -> Signal:
    """Vorbis, at one of its lower bit rates. It takes any sample rate, and adds no delay."""
    import soundfile

    file, peak = io.BytesIO(), float(np.abs(signal).max()) or 1.0
    squeeze = generator.uniform(0.7, 1)
    soundfile.write(file, signal / peak, sample_rate, format="OGG", compression_level=squeeze)
    file.seek(0)
    return np.resize(peak * soundfile.read(file)[0], len(signal))


def _power(signal: Signal) -> float:
    return float(np.mean(np.square(signal)))


def _at_power(signal: Signal, power: float) -> Signal:
    scale: float = (power / _power(signal)) ** 0.5 if signal.any() else 0.0
    return signal * scale
