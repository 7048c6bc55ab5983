"""Kaldi's MFCCs, which Kaldi's own decoders and Vosk can compute too."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import encode_wav, to_integers
from chainlab.errors import ChainlabError, InputError
from chainlab.features.front_end import WINDOW_MS, ChoosableFrontEnd, Frames, in_samples
from chainlab.files.text import read_entries, write_lines
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.pipes import kaldi_pipe

MFCC_CONFIG = "mfcc.conf"
_KALDI_DEFAULTS = {"num-ceps": "13", "frame-shift": "10", "frame-length": "25"}
_LOWEST_HERTZ = 20
# Resampling filters weaken the top of the spectrum, so this share of the sample rate is left out.
_TOP_MARGIN = 1 / 40


class Mfcc(ChoosableFrontEnd):
    is_cepstral = True
    kaldi_options: Sequence[str]

    def __init__(self, sample_rate: int, options: Sequence[str]) -> None:
        """`options` are the lines of a config for `compute-mfcc-feats`."""
        pairs = (line.partition("#")[0].strip().partition("=") for line in options)
        values = _KALDI_DEFAULTS | {k.lstrip("-").replace("_", "-"): v for k, _, v in pairs}
        self.sample_rate, self.kaldi_options = sample_rate, options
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
        with tempfile.TemporaryDirectory(prefix="chainlab-") as name:
            folder = Path(name)
            write_lines(folder / MFCC_CONFIG, self.kaldi_options)
            command = ["compute-mfcc-feats", f"--config={MFCC_CONFIG}", "--dither=0"]
            with kaldi_pipe("to", [*command, "ark:-", "ark:frames"], cwd=folder) as stream:
                for samples in utterances:
                    padded = np.pad(samples, (0, int(not len(samples))))  # Kaldi reads no empty WAV
                    stream.write(b"x " + encode_wav(to_integers(padded), self.sample_rate))
            with (folder / "frames").open("rb") as archive:
                for _, frames in read_matrices(archive, command[0]):
                    yield frames.reshape(-1, self.dim)  # Kaldi's empty matrix has no columns


def _most_bands(sample_rate: int, highest_hertz: float) -> int:
    """Kaldi refuses a band that holds no bin of its FFT. The lowest band is the narrowest."""
    fft_size = 2 ** math.ceil(math.log2(in_samples(WINDOW_MS, sample_rate)))
    low, one_bin_up, high = (
        math.log(700 + hertz)
        for hertz in (_LOWEST_HERTZ, _LOWEST_HERTZ + sample_rate / fft_size, highest_hertz)
    )
    return int(2 * (high - low) / (one_bin_up - low)) - 1
