"""Audio of any length, a block at a time: mono, within ±1, and at the rate asked for."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE, AudioError, UnknownFormat, open_audio, read_samples
from chainlab.audio.source import AudioSource

FFMPEG_SUFFIXES = {".3gp", ".aac", ".amr", ".m4a", ".m4b", ".mkv", ".mov", ".mp4", ".webm", ".wma"}
# Whatever a file is called, it must not be taken for a playlist, which names other files and URLs.
_FFMPEG_LIMITS = ("-protocol_whitelist", "file", "-format_whitelist", "mov,aac,amr,matroska,asf")
_BLOCK = 2**17
_DECODED_LEAD_SECONDS = 30  # a seek in an MP3 makes its decoder complain, so short ones are avoided
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768000
_LOUDEST_FLOAT = 64

_read_whole = lru_cache(maxsize=1)(read_samples)


def read_blocks(
    source: AudioSource, sample_rate: int, start: float = 0, end: float | None = None
) -> Iterator[Signal]:
    """From `start` to `end`, in seconds."""
    is_empty = True
    for block in _read_span(source, sample_rate, start, end):
        is_empty = is_empty and not len(block)
        yield block
    if start and is_empty:
        raise AudioError(f"{source.location} ends before {start:g} s; give segments in seconds")


def _read_span(source: AudioSource, rate: int, start: float, end: float | None) -> Iterator[Signal]:
    """A command's output is held whole, for its segments."""
    path = Path(source.location)
    if source.is_command or replace(source, sample_rate=None) != AudioSource(source.location):
        span = slice(round(start * rate), None if end is None else round(end * rate))
        yield from array_blocks(_read_whole(source, rate)[span], rate, rate)
    elif path.suffix.lower() in FFMPEG_SUFFIXES:
        yield from _through_ffmpeg(path, rate, start, end)
    else:
        try:
            yield from _through_libsndfile(source, rate, start, end)
        except UnknownFormat:  # as when a browser's WebM is saved as .wav
            if not (shutil.which("ffmpeg") and path.is_file()):
                raise
            yield from _through_ffmpeg(path, rate, start, end)


def _through_libsndfile(
    source: AudioSource, rate: int, start: float, end: float | None
) -> Iterator[Signal]:
    with open_audio(source) as audio:
        first = min(round(start * audio.samplerate), audio.frames)
        count = -1 if end is None else round(end * audio.samplerate) - first
        if audio.format == "MP3" and start < _DECODED_LEAD_SECONDS:
            audio.read(first, "int16")
        elif first:
            audio.seek(first)
        yield from resampled(_mono_blocks(audio, count), audio.samplerate, rate, source.location)


def array_blocks(audio: ArrayLike, given_rate: float, sample_rate: int) -> Iterator[Signal]:
    """Floats within ±1, or 16- or 32-bit integers. Of two axes, the shorter is the channels."""
    samples = np.asarray(audio)
    if samples.ndim not in (1, 2):
        raise AudioError(f"the array has {samples.ndim} axes; give samples, or samples by channels")
    if samples.dtype.kind != "f" and samples.dtype not in (np.int16, np.int32):
        raise AudioError(f"the array holds {samples.dtype}; give floats within ±1, or int16")
    scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * samples.itemsize - 1)
    columns = samples[:, None] if samples.ndim == 1 else max(samples, samples.T, key=len)
    blocks = (
        columns[start : start + _BLOCK].mean(axis=1, dtype=np.float32) / np.float32(scale)
        for start in range(0, len(columns) if samples.size else 0, _BLOCK)
    )
    return resampled(blocks, given_rate, sample_rate, "the array")


def _mono_blocks(audio: soundfile.SoundFile, count: int) -> Iterator[Signal]:
    """Until the data ends, since an MP3's header gives only an estimate of its length."""
    while count and len(
        block := audio.read(_BLOCK if count < 0 else min(count, _BLOCK), "float32", always_2d=True)
    ):
        count -= len(block) if count > 0 else 0
        yield block.mean(axis=1)


def resampled(blocks: Iterable[Signal], given: float, wanted: int, name: str) -> Iterator[Signal]:
    if not _LOWEST_RATE <= given <= _HIGHEST_RATE:
        limits = f"{_LOWEST_RATE} to {_HIGHEST_RATE}"
        raise AudioError(f"{name} has a sample rate of {given} Hz; it must be {limits}")
    stream = soxr.ResampleStream(given, wanted, 1) if given != wanted else None
    for block in blocks:
        if not np.isfinite(block).all():
            raise AudioError(f"{name} holds samples that are not finite")
        if (peak := np.abs(block).max(initial=0)) > _LOUDEST_FLOAT:
            raise AudioError(f"{name} reaches {peak:.0f}; divide it by {FULL_SCALE}")
        yield stream.resample_chunk(block) if stream else block
    if stream:
        yield stream.resample_chunk(np.zeros(0, np.float32), last=True)


def _through_ffmpeg(path: Path, rate: int, start: float, end: float | None) -> Iterator[Signal]:
    if not shutil.which("ffmpeg"):
        raise AudioError(f"{path} needs ffmpeg to be read; install it, or convert the file to FLAC")
    span = ["-ss", str(start), *([] if end is None else ["-to", str(end)])]
    command = ["ffmpeg", "-nostdin", "-v", "error", *_FFMPEG_LIMITS, *span, "-i", f"file:{path}"]
    command += ["-vn", "-ac", "1", "-rematrix_maxval", "1", "-ar", str(rate), "-f", "f32le", "-"]
    with (
        tempfile.TemporaryFile() as chatter,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=chatter) as process,
    ):
        while block := cast(BinaryIO, process.stdout).read(4 * _BLOCK):
            yield np.frombuffer(block, "<f4")
        failed = process.wait()
        chatter.seek(0)
        complaints = chatter.read().decode(errors="replace").strip()
        if failed or re.search("partial file|ended prematurely", complaints):
            reason = re.split(r": |\] ", complaints)[-1]
            raise AudioError(f"{path} is truncated or not audio ({reason})")
