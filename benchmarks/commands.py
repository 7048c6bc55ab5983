"""Processor time and memory of each way to use a model, on a short clip and on a long recording.

usage: python benchmarks/commands.py MODEL CORPUS [--enhancer MODEL] [--peer PYTHON WHISPER]

A command is timed whole, with its start. From Python, loading and the call are timed apart.
PYTHON is an interpreter that has faster-whisper, which then transcribes the clip too, with the
model WHISPER. --minutes sets the length of the long recording.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, takewhile
from pathlib import Path

import numpy as np
import soundfile

from chainlab import Recognizer
from chainlab.audio.reading import read_signal
from chainlab.audio.waveforms import source_of
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.files.text import write_lines

RATE, CLIP_SECONDS, PIECE = 16000, 5, 3200
PEER = """
import sys, faster_whisper
model = faster_whisper.WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=1)
print(*(each.text for each in model.transcribe(sys.argv[2], language="en", beam_size=1)[0]))
"""
# A child starts with its parent's peak of memory, so a small process stands between.
METER = """
import os, sys
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(f"\\n{used.ru_utime + used.ru_stime:6.2f} s {used.ru_maxrss / 1024:5.0f} MB")
sys.exit(bool(status))
"""


def write_inputs(corpus: Path, minutes: float, folder: Path) -> list[Path]:
    """Each recording has a folder of its own, with its transcript, a sentence to a line."""
    sets = read_corpus(corpus, CorpusConfig())[1].sets.values()
    utterances = [table[key] for table in sets for key in sorted(table)]
    signals = (read_signal(source_of(each), RATE) for each in utterances)
    joined = takewhile(
        lambda so_far: sum(map(len, so_far[:-1])) < 60 * minutes * RATE,
        accumulate([each] for each in signals),
    )
    said = list(zip([*joined][-1], utterances, strict=False))
    clip = min(said, key=lambda each: abs(len(each[0]) - CLIP_SECONDS * RATE))
    paths = []
    for name, parts in {"short": [clip], "long": said}.items():
        (folder / name).mkdir()
        paths.append(path := folder / name / "speech.wav")
        soundfile.write(path, np.concatenate([signal for signal, _ in parts]), RATE)
        write_lines(path.with_suffix(".txt"), (" ".join(each.words) for _, each in parts))
    return paths


def commands(given: argparse.Namespace, audio: Path) -> Iterator[tuple[str, list[object]]]:
    transcribe, output = ["transcribe", given.model], audio.parents[1] / "output"
    yield "transcribe", [*transcribe, audio, "--nj=1"]
    yield "align", ["align", given.model, audio, "--nj=1", "--output-dir", output, "--force"]
    yield "score", ["score", given.model, audio.parent, "--nj=1"]
    yield "stream", [*transcribe, "-", "--stream", f"--sample-rate={RATE}"]
    yield "grammar", [*transcribe, audio, "--nj=1", "--grammar", audio.with_suffix(".txt")]
    if given.enhancer:
        yield "enhance", ["enhance", given.enhancer, audio, output / "clean.wav", "--force"]


def cost_of(command: Sequence[object], audio: Path, rounds: int) -> str:
    """The least of several runs, each with `audio` as its standard input."""
    metered = [sys.executable, "-S", "-c", METER, *map(str, command)]
    runs = (
        subprocess.run(metered, input=audio.read_bytes(), capture_output=True)
        for _ in range(rounds)
    )
    costs = []
    for done in runs:
        if done.returncode:
            sys.exit(done.stderr.decode())
        costs.append(done.stdout.decode().splitlines()[-1])
    return min(costs)


def calls(audio: Path) -> dict[str, Callable[[Recognizer], object]]:
    samples, text = soundfile.read(audio, dtype="int16")[0], audio.with_suffix(".txt").read_text()

    def stream(recognizer: Recognizer) -> None:
        listening = recognizer.stream(RATE)
        for start in range(0, len(samples), PIECE):
            listening.accept(samples[start : start + PIECE])
        listening.finish()

    return {
        "transcribe": lambda recognizer: recognizer.transcribe(audio),
        "align": lambda recognizer: recognizer.align(audio, text),
        "stream": stream,
        "grammar": lambda recognizer: recognizer.transcribe(audio),
    }


def cost_in_python(model: str, name: str, audio: Path) -> str:
    if not (call := calls(audio).get(name)):
        return ""
    grammar, start = audio.with_suffix(".txt") if name == "grammar" else None, time.process_time()
    recognizer = Recognizer.load(model, grammar=grammar, threads=1)
    loaded = time.process_time()
    call(recognizer)
    return f"{loaded - start:6.2f} s to load, {time.process_time() - loaded:6.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--enhancer", type=Path)
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "WHISPER"))
    parser.add_argument("--minutes", type=float, default=3)
    given = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        short, long = write_inputs(given.corpus, given.minutes, Path(folder))
        for call in calls(short).values():  # for what is imported or compiled only once
            call(Recognizer.load(given.model))
        for audio, rounds in {short: 3, long: 1}.items():
            seconds = soundfile.info(audio).duration
            print(f"\n{seconds:5.1f} s of speech   by command         from Python")
            for name, arguments in commands(given, audio):
                cost = cost_of([sys.executable, "-m", "chainlab", *arguments], audio, rounds)
                print(f"{name:18}{cost} {cost_in_python(given.model, name, audio)}", flush=True)
            if given.peer and audio == short:
                python, whisper = given.peer
                cost = cost_of([python, "-c", PEER, whisper, audio], audio, rounds)
                print(f"{'faster-whisper':18}{cost}")


if __name__ == "__main__":
    main()
