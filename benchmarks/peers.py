"""chainlab and Vosk on the same audio, each in a fresh process with one thread."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE = 16000
PIECE = RATE // 5

Samples = NDArray[np.int16]
Listen = Callable[[Samples], Iterator[list[str]]]
"""Gives the words that each piece ended, and then those that were left."""


@dataclass(frozen=True)
class Measured:
    load_seconds: float
    stream_seconds: float
    clip_seconds: float
    delays: list[float]
    peak_bytes: int
    heard: dict[str, list[str]]


def measure(
    model: Path, audio: Mapping[str, Samples], endings: Sequence[tuple[Samples, float]]
) -> Measured:
    """`endings` has utterances' last seconds with quiet after them, and when their speech ends."""
    listen, transcribe = _chainlab(model) if (model / "bundle.json").exists() else _vosk(model)
    loaded = time.process_time()
    heard = {key: [word for words in listen(audio[key]) for word in words] for key in audio}
    streamed = time.process_time()
    clips = [samples[: 2 * RATE] for samples in audio.values() if len(samples) >= 2 * RATE][:40]
    for clip in clips:
        transcribe(clip)
    clip_seconds = (time.process_time() - streamed) / len(clips)
    delays = [delay for ending in endings if (delay := _delay(listen, *ending)) is not None]
    # Unlike getrusage's, this peak does not count the parent's memory.
    peak = 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return Measured(loaded, streamed - loaded, clip_seconds, delays, peak, heard)


def _delay(listen: Listen, samples: Samples, speech_end: float) -> float | None:
    """The audio up to the piece that brought the last words, and the work on that piece."""
    delay, start = None, time.process_time()
    for count, words in enumerate(listen(samples), 1):
        if words:
            delay = count * PIECE / RATE - speech_end + time.process_time() - start
        start = time.process_time()
    return delay


def _pieces(samples: Samples) -> Iterator[bytes]:
    return (samples[start : start + PIECE].tobytes() for start in range(0, len(samples), PIECE))


def _chainlab(model: Path) -> tuple[Listen, Callable[[Samples], object]]:
    from chainlab import Recognizer

    recognizer = Recognizer.load(model, device="cpu", threads=1)

    def listen(samples: Samples) -> Iterator[list[str]]:
        stream, shown = recognizer.stream(sample_rate=RATE), []
        for piece in _pieces(samples):
            yield [word.text for each in stream.accept(piece) for word in each.words]
            shown.append(stream.partial)  # as a program with a screen would; Vosk is spared this
        yield stream.finish().text.split()

    return listen, lambda clip: recognizer.transcribe(clip, RATE)


def _vosk(folder: Path) -> tuple[Listen, Callable[[Samples], object]]:
    import vosk

    vosk.SetLogLevel(-1)
    model = vosk.Model(str(folder))

    def words(result: str) -> list[str]:
        return [word for word in json.loads(result)["text"].split() if word[0] not in "[<"]

    def listen(samples: Samples) -> Iterator[list[str]]:
        recognizer = vosk.KaldiRecognizer(model, RATE)
        for piece in _pieces(samples):
            yield words(recognizer.Result()) if recognizer.AcceptWaveform(piece) else []
        yield words(recognizer.FinalResult())

    def transcribe(clip: Samples) -> object:
        recognizer = vosk.KaldiRecognizer(model, RATE)
        recognizer.AcceptWaveform(clip.tobytes())
        return recognizer.FinalResult()

    return listen, transcribe
