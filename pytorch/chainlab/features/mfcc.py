"""Kaldi's MFCCs, which Kaldi's own decoders and Vosk can compute too."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE
from chainlab.errors import ChainlabError, InputError
from chainlab.features.cepstra import Cepstra
from chainlab.features.front_end import (
    WINDOW_MS,
    ChoosableFrontEnd,
    Frames,
    in_samples,
)
from chainlab.files.text import read_entries
from chainlab.kaldi.options import is_true, parse_options

MFCC_CONFIG = "mfcc.conf"
_KALDI_DEFAULTS = {
    "num-ceps": "13",
    "frame-shift": "10",
    "frame-length": "25",
    "snip-edges": "true",
}
_LIBRARY_NAMES = {
    "sample-frequency": "samp_freq",
    "frame-shift": "frame_shift_ms",
    "frame-length": "frame_length_ms",
    "preemphasis-coefficient": "preemph_coeff",
    "num-mel-bins": "num_bins",
}
# The caller dithers and resamples.
_IGNORED = {"dither", "allow-downsample", "allow-upsample", "max-feature-vectors"}
_FRAMES_AT_ONCE = 64  # so that they stay in the cache
_LOWEST_HERTZ = 20
# Resampling filters weaken the top of the spectrum, so this share of the sample rate is left out.
_TOP_MARGIN = 1 / 40


class Mfcc(ChoosableFrontEnd):
    is_cepstral = True
    kaldi_options: Sequence[str]

    def __init__(self, sample_rate: int, options: Sequence[str]) -> None:
        """`options` are the lines of a config for `compute-mfcc-feats`."""
        values = _KALDI_DEFAULTS | parse_options(options)
        self.sample_rate, self.kaldi_options = sample_rate, options
        library_options = _library_options({"sample-frequency": str(sample_rate)} | values)
        self.dim = int(values["num-ceps"])
        self.hop = in_samples(float(values["frame-shift"]), sample_rate)
        self._length = in_samples(float(values["frame-length"]), sample_rate)
        if library_options.frame_opts.samp_freq != sample_rate:
            raise ValueError(f"--sample-frequency is not the audio's, {sample_rate}")
        if not 0 < self.dim <= library_options.mel_opts.num_bins:
            raise ValueError("--num-ceps must be from 1 to --num-mel-bins")
        if min(self.hop, self._length - 1) < 1:
            raise ValueError("--frame-shift or --frame-length is too short")
        self._cepstra = Cepstra(library_options)
        self._snips_edges = is_true(values["snip-edges"])
        if self._snips_edges and self._length >= self.hop:
            self.window = self._length

    @classmethod
    def create(cls, sample_rate: int, dim: int, frame_shift_ms: int) -> Self:
        """As many coefficients as mel bands, so that nothing is lost."""
        margin = int(sample_rate * _TOP_MARGIN)
        if dim > (most := _most_bands(sample_rate, sample_rate / 2 - margin)):
            raise ChainlabError(f"features.dim can be at most {most} for MFCCs at {sample_rate} Hz")
        options = [f"--sample-frequency={sample_rate}", "--use-energy=false"]
        options += [f"--num-mel-bins={dim}", f"--num-ceps={dim}"]
        options += [f"--low-freq={_LOWEST_HERTZ}", f"--high-freq=-{margin}"]
        if str(frame_shift_ms) != _KALDI_DEFAULTS["frame-shift"]:
            options.append(f"--frame-shift={frame_shift_ms}")
        if frame_shift_ms > WINDOW_MS:
            options.append(f"--frame-length={frame_shift_ms}")
        return cls(sample_rate, options)

    def settings(self) -> dict[str, Any]:
        return {}  # they are in mfcc.conf, where Kaldi reads them

    @classmethod
    def restore(cls, sample_rate: int, settings: dict[str, Any], bundle: Path) -> Self:
        path = bundle / MFCC_CONFIG
        try:
            return cls(sample_rate, [line for _, line in read_entries(path)])
        except ValueError as error:
            raise InputError(path, f"is damaged ({error}); copy the whole bundle again") from None

    def compute(self, utterances: Iterable[Signal]) -> Iterator[Frames]:
        return map(self._frames, utterances)

    def _frames(self, samples: Signal) -> Frames:
        count = 1 + (len(samples) - self._length) // self.hop
        if not self._snips_edges:  # each frame is about the middle of its hop
            count = (len(samples) + self.hop // 2) // self.hop
            places = np.arange(count * self.hop + self._length) + self.hop // 2 - self._length // 2
            places %= 2 * max(1, len(samples))
            samples = (
                samples[np.minimum(places, 2 * len(samples) - 1 - places)] if count else samples
            )
        if count <= 0:
            return np.zeros((0, self.dim), np.float32)
        scaled = np.multiply(samples, FULL_SCALE, dtype=np.float32)
        windows = sliding_window_view(scaled, self._length)[:: self.hop][:count]
        blocks = np.split(windows, range(_FRAMES_AT_ONCE, count, _FRAMES_AT_ONCE))
        return np.concatenate(list(map(self._cepstra, blocks)))


def _library_options(values: dict[str, str]) -> Any:
    import kaldi_native_fbank

    options = kaldi_native_fbank.MfccOptions()
    options.frame_opts.dither = 0
    for key, value in values.items():
        if key in _IGNORED:
            continue
        name = _LIBRARY_NAMES.get(key, key.replace("-", "_"))
        groups = (options, options.frame_opts, options.mel_opts)
        if (group := next((each for each in groups if hasattr(each, name)), None)) is None:
            raise ValueError(f"--{key} is no option of MFCCs")
        kind = type(getattr(group, name))
        setattr(group, name, is_true(value) if kind is bool else kind(value))
    return options


def _most_bands(sample_rate: int, highest_hertz: float) -> int:
    """Kaldi refuses a band that holds no bin of its FFT. The lowest band is the narrowest."""
    fft_size = 2 ** math.ceil(math.log2(in_samples(WINDOW_MS, sample_rate)))
    low, one_bin_up, high = (
        math.log(700 + hertz)
        for hertz in (_LOWEST_HERTZ, _LOWEST_HERTZ + sample_rate / fft_size, highest_hertz)
    )
    return int(2 * (high - low) / (one_bin_up - low)) - 1
