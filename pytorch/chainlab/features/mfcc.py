"""Kaldi's MFCCs, which Kaldi's own decoders and Vosk can compute too."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE
from chainlab.errors import ChainlabError, InputError
from chainlab.features.front_end import (
    WINDOW_MS,
    ChoosableFrontEnd,
    Frames,
    FrameStream,
    in_samples,
)
from chainlab.files.text import read_entries
from chainlab.kaldi.options import is_true, parse_options

MFCC_CONFIG = "mfcc.conf"
_KALDI_DEFAULTS = {"num-ceps": "13", "frame-shift": "10", "frame-length": "25"}
_LIBRARY_NAMES = {
    "sample-frequency": "samp_freq",
    "frame-shift": "frame_shift_ms",
    "frame-length": "frame_length_ms",
    "preemphasis-coefficient": "preemph_coeff",
    "num-mel-bins": "num_bins",
}
# The caller dithers and resamples.
_IGNORED = {"dither", "allow-downsample", "allow-upsample", "max-feature-vectors"}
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
        self._options = _library_options({"sample-frequency": str(sample_rate)} | values)
        self.dim = int(values["num-ceps"])
        self.hop = in_samples(float(values["frame-shift"]), sample_rate)
        window = in_samples(float(values["frame-length"]), sample_rate)
        if values.get("snip-edges") != "false" and window >= self.hop:
            self.window = window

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
        for samples in utterances:
            stream = self.stream()
            yield np.concatenate([stream.accept(samples), stream.finish()])

    def stream(self) -> FrameStream:
        return _MfccStream(self, self._options)


class _MfccStream(FrameStream):
    """It builds the filters once, and not for each piece."""

    def __init__(self, front_end: Mfcc, options: Any) -> None:
        super().__init__(front_end)
        import kaldi_native_fbank  # a model with another front end starts without it

        self._computer, self._given = kaldi_native_fbank.OnlineMfcc(options), 0

    def accept(self, samples: Signal) -> Frames:
        # The library converts a list several times faster than an array.
        self._computer.accept_waveform(self._front_end.sample_rate, (samples * FULL_SCALE).tolist())
        return self._new_frames()

    def finish(self) -> Frames:
        self._computer.input_finished()
        return self._new_frames()

    def _new_frames(self) -> Frames:
        new = range(self._given, self._computer.num_frames_ready)
        frames = np.array([self._computer.get_frame(number) for number in new], np.float32)
        self._computer.pop(len(new))
        self._given = new.stop
        return frames.reshape(-1, self._front_end.dim)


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
