"""Writes what the starter model trains on, in TARGET.

usage: python local/english_data.py LIBRISPEECH_DIR COMMON_VOICE_DIR NOISE_DIR TARGET

speech/  both corpora. Its test set is a sample of dev, so that the true ones are never used.
copies/  Common Voice at other speeds, and short pieces of both, cut at the edges of words
noise/   the recordings of NOISE_DIR, and synthetic noise, music and silence
"""

import csv
import random
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chainlab.alignment.aligner import Aligner
from chainlab.audio import synthetic_noise
from chainlab.audio.distortion import Signal, add_noise
from chainlab.audio.reading import read_signal
from chainlab.audio.source import AudioSource
from chainlab.audio.writing import write_audio
from chainlab.bundle.opening import STARTER, open_bundle
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance
from chainlab.recognition.engines import aligner_for

RATE = 16000
SPEEDS = (0.9, 1.1)
# One utterance in so many is cut into pieces, twice over.
CUT_IN_LIBRISPEECH, CUT_IN_COMMON_VOICE = 25, 4
WORDS_IN_A_PIECE = (1, 1, 1, 2, 2, 3, 4, 6, 9)
MARGINS_SECONDS = (0, 0, 0.02, 0.05)
SHORTEST_PIECE_SECONDS = 0.35
NOISES, TUNES, SILENCES = 60, 60, 4


class Clip(NamedTuple):
    name: str
    speaker: str
    text: str
    samples: Signal


def write_data(librispeech: Path, common_voice: Path, noise: Path, target: Path) -> None:
    books, voices = (read_corpus(each)[1].sets for each in (librispeech, common_voice))
    read, modern = (list(each["train"].values()) for each in (books, voices))
    dev = [*books["dev"].values(), *voices["dev"].values()]
    for name, utterances in {"train": read + modern, "dev": dev, "test": dev[::20]}.items():
        write_set(target / "speech", name, map(clip_of, utterances))
    write_set(target / "copies", "train", copies(read, modern))
    shutil.copytree(noise, target / "noise/recorded", dirs_exist_ok=True)
    for number, signal in enumerate(synthetic_sounds()):
        write_audio(target / f"noise/synthetic/{number}.wav", [signal], RATE)


def write_set(folder: Path, name: str, clips: Iterable[Clip]) -> None:
    """As WAV files, since the recipe reads each of them several times."""
    rows = [("path", "speaker", "text")]
    for clip in clips:
        rows.append((f"{name}/{clip.name}.wav", clip.speaker, clip.text))
        write_audio(folder / rows[-1][0], [clip.samples], RATE)
    with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as manifest:
        csv.writer(manifest).writerows(rows)


def clip_of(utterance: Utterance, speed: float = 1.0) -> Clip:
    source = replace(AudioSource.parse(utterance.audio), speed=speed)
    suffix = "" if speed == 1 else f"-speed{speed}"
    name, text = Path(source.location).stem + suffix, " ".join(utterance.words)
    return Clip(name, utterance.speaker + suffix, text, read_signal(source, RATE))


def copies(read: Sequence[Utterance], modern: Sequence[Utterance]) -> Iterator[Clip]:
    yield from (clip_of(each, speed) for each in modern for speed in SPEEDS)
    aligner = aligner_for(open_bundle(Path(STARTER)), "cpu")
    for utterance in (*read[::CUT_IN_LIBRISPEECH], *modern[::CUT_IN_COMMON_VOICE]):
        yield from pieces(clip_of(utterance), aligner)


def pieces(clip: Clip, aligner: Aligner) -> Iterator[Clip]:
    """None, unless the aligner finds just the words of the transcript."""
    try:
        aligned = aligner.align([clip.samples], {1: clip.text})
    except ChainlabError:
        return
    if aligned.unspoken or aligned.untranscribed or aligned.unknown:
        return
    draw = random.Random(clip.name)
    for cutting in range(2):
        first = 0
        while words := aligned.words[first : first + draw.choice(WORDS_IN_A_PIECE)]:
            first += len(words)
            start = max(0, words[0].start - draw.choice(MARGINS_SECONDS))
            end = words[-1].end + draw.choice(MARGINS_SECONDS)
            if end - start >= SHORTEST_PIECE_SECONDS:
                yield Clip(
                    f"{clip.name}-piece{cutting}-{first}",
                    f"{clip.speaker}-pieces",
                    " ".join(each.text for each in words),
                    clip.samples[round(start * RATE) : round(end * RATE)],
                )


def synthetic_sounds() -> Iterator[Signal]:
    """A tune is music with a second sound behind it, such as a beat."""
    generator, makers = np.random.default_rng(0), synthetic_noise.MAKERS
    for number in range(NOISES + TUNES):
        times = np.arange(generator.integers(RATE, 15 * RATE)) / RATE
        signal = makers[number % len(makers)](times, generator)
        if number >= NOISES:
            tune = synthetic_noise.music(times, generator)
            signal = add_noise(tune, signal, generator.uniform(0, 25))
        yield 0.5 * signal / np.abs(signal).max()
    for number in range(SILENCES):
        yield np.zeros(2**number * RATE)


if __name__ == "__main__":
    write_data(*map(Path, sys.argv[1:]))
