"""How near word times are to the truth: a work directory's one-word clips, joined with known gaps.

usage: python benchmarks/boundaries.py WORK_DIR SET...

A clip is cut to where it is within 30 dB of its loudest 10 ms, and that is taken for the word.
Clicks of up to 30 ms, such as the lips make before speaking, do not count.
The gaps, of 0.2 to 1.5 s, are filled with the clip's own background, or with zeros.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from kaldialign import align
from numpy.lib.stride_tricks import sliding_window_view

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import LEVELS_PER_SECOND, levels
from chainlab.audio.reading import read_signal
from chainlab.audio.source import AudioSource
from chainlab.kaldi.data_dir import Utterance, read_data_dir
from chainlab.transcripts.words import Word

RATE = 16000
HOP = RATE // LEVELS_PER_SECOND
TOLERANCE = 0.09


def join(clips: list[Utterance], has_background: bool) -> tuple[Signal, list[Word]]:
    generator, truth = np.random.default_rng(0), []
    parts: list[Signal] = []
    for clip in clips:
        samples = read_signal(AudioSource(AudioSource.parse(clip.audio).location), RATE)
        samples, loudness = samples - samples.mean(), levels(samples, RATE)
        lasting = np.median(sliding_window_view(np.pad(loudness, 3, "edge"), 7), axis=1)
        first, last = np.flatnonzero(lasting > loudness.max() - 30)[[0, -1]]
        quietest = HOP * int(np.convolve(loudness, np.ones(10), "valid").argmin())
        background = samples[quietest : quietest + 10 * HOP] * has_background
        before, after = (np.resize(background, n) for n in generator.integers(1600, 12000, 2))
        start = (sum(map(len, parts)) + len(before)) / RATE
        parts += [before, samples[first * HOP : (last + 1) * HOP], after]
        truth.append(Word(clip.words[0], start, start + len(parts[-2]) / RATE))
    return np.concatenate(parts), truth


def report(name: str, truth: list[Word], found: list[Word]) -> None:
    """Both boundaries of a word that was not found at all count as missed."""
    pairs = align([word.text for word in truth], [word.text for word in found], "")
    said, heard = iter(truth), iter(found)
    words = [(one and next(said), other and next(heard)) for one, other in pairs]
    errors = np.array([(b.start - a.start, b.end - a.end) for a, b in words if a and b])
    near = (np.abs(errors) <= TOLERANCE + 1e-6).sum() / (2 * len(truth))
    start, end = 1000 * np.median(errors, axis=0)
    print(
        f"{name}: {near:.1%} of {2 * len(truth)} within 90 ms; median {start:+.0f}, {end:+.0f} ms"
    )


def main(work_dir: Path, sets: list[str]) -> None:
    utterances = (each for name in sets for each in read_data_dir(work_dir / "data" / name))
    clips = [each for each in utterances if len(each.words) == 1]
    for gaps in ("background", "zeros"):
        samples, truth = join(clips, gaps == "background")
        with tempfile.TemporaryDirectory() as name:
            audio = Path(name, "joined.wav")
            soundfile.write(audio, samples, RATE)
            audio.with_suffix(".txt").write_text(" ".join(word.text for word in truth))
            arguments = [str(work_dir / "exp/chain/model"), str(audio), "--output-dir", name]
            subprocess.run(["chainlab", "align", *arguments], check=True)
            subprocess.run(["chainlab", "transcribe", "--format=json", *arguments], check=True)
            rows = map(str.split, audio.with_suffix(".words.ctm").read_text().splitlines())
            aligned = [Word(w, float(at), float(at) + float(length)) for *_, at, length, w in rows]
            heard = json.loads(audio.with_suffix(".json").read_text())["words"]
        report(f"align, gaps of {gaps}", truth, aligned)
        report(f"transcribe, gaps of {gaps}", truth, [Word(**fields) for fields in heard])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
