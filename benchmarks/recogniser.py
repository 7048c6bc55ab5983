"""A finished work directory's bundle in `Recognizer`: speed beside Vosk's, grammars, hotwords,
confidences, and memory over hours.

usage: OMP_NUM_THREADS=1 python benchmarks/recogniser.py WORK_DIR [PART...]

Times are processor time.
"""

import argparse
import multiprocessing
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

import chainlab
from chainlab.data.waveforms import read_utterances
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.kaldi.tables import read_symbols
from chainlab.scoring.calibration import are_right, reliability
from chainlab.scoring.details import aligned
from chainlab.scoring.error_rate import Transcripts, count_errors
from chainlab.scoring.summary import errors_of_unknown_words
from chainlab.transcripts.words import Transcript, as_spoken
from peers import PIECE, RATE, Measured, Samples, measure

_ENDINGS, _ENDING_SECONDS, _QUIET_SECONDS = 30, 3, 3


@dataclass
class Benchmark:
    model: Path
    audio: Mapping[str, Samples]
    said: Transcripts
    given: argparse.Namespace

    def speed(self) -> None:
        print(f"offline: {count_errors(self.said, _words(self._plain))}")
        seconds = sum(map(len, self.audio.values())) / RATE
        endings = [self._ending(key) for key in self.audio if self._plain[key].words][:_ENDINGS]
        ours: Measured | None = None
        with tempfile.TemporaryDirectory() as folder:
            for name, model in self._rivals(Path(folder)):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    found = pool.submit(measure, model, self.audio, endings).result()
                ours = ours or found
                size = sum(path.stat().st_size for path in model.rglob("*") if path.is_file())
                low, middle, high = statistics.quantiles(found.delays, n=10)[::4]
                print(
                    f"{name}: {count_errors(self.said, found.heard)}\n"
                    f"  streaming {1e3 * found.stream_seconds / seconds:.1f} ms for each second; "
                    f"ours is {ours.stream_seconds / found.stream_seconds:.2f} of that\n"
                    f"  two-second clip {1e3 * found.clip_seconds:.0f} ms; "
                    f"ours is {ours.clip_seconds / found.clip_seconds:.2f} of that\n"
                    f"  delay {middle:.2f} s, and {low:.2f} to {high:.2f} for eight in ten\n"
                    f"  start and load {found.load_seconds:.1f} s, peak memory "
                    f"{found.peak_bytes / 1e6:.0f} MB, folder {size / 1e6:.0f} MB",
                    flush=True,
                )

    def _rivals(self, folder: Path) -> Iterator[tuple[str, Path]]:
        """Ours, and then each of Vosk's exports at each of the beams."""
        yield "chainlab", self.model
        for format in self.given.peers:
            export = ["chainlab", "export", "--format", format, self.model, folder / format]
            subprocess.run(export, check=True, stdout=subprocess.DEVNULL)
            config = folder / format / "conf/model.conf"
            exported = config.read_text()
            for beams in self.given.beams:
                options = zip(("beam", "lattice-beam", "max-active"), beams.split(","), strict=True)
                config.write_text(exported + "".join(f"--{key}={x}\n" for key, x in options))
                yield f"{format} at {beams}", folder / format

    def grammar(self) -> None:
        """Each half of the transcripts in turn is the grammar, and the rest is other speech."""
        right, rejected = [], []
        for half in (0, 1):
            phrases = [" ".join(words) for words in self.said.values()][half::2]
            for key, found in self._transcribe(self._load("grammar", phrases)).items():
                if (text := " ".join(self.said[key])) in phrases:
                    right.append(found.text == text)
                else:
                    rejected.append(not found.text)
        print(f"{sum(right)} of {len(right)} right; {sum(rejected)} of {len(rejected)} rejected")

    def hotwords(self) -> None:
        known = read_symbols(self.model / "lang/words.txt")
        unknown = Counter(w for words in self.said.values() for w in words if w not in known)
        favoured = self._transcribe(self._load("hotwords", list(unknown)))
        for name, transcripts in {"without": self._plain, "with": favoured}.items():
            heard = _words(transcripts)
            alignments = [aligned(words, heard[key]) for key, words in self.said.items()]
            columns = [column for each in alignments for column in each]
            found = sum(each.operation == "C" and each.said in unknown for each in columns)
            false = sum(each.operation != "C" and each.heard in unknown for each in columns)
            counts = count_errors(self.said, heard)
            errors = counts.errors - sum(errors_of_unknown_words(c, known) for c in alignments)
            print(
                f"{name}: {found} of {unknown.total()} found, and {false} false alarms; "
                f"other words' WER {100 * errors / (counts.reference_length - unknown.total()):.2f}"
            )

    def confidence(self) -> None:
        heard = _words(self._plain)
        marks = [mark for key in heard for mark in are_right(self.said[key], heard[key])]
        values = [word.confidence for each in self._plain.values() for word in each.words]
        for each in reliability(values, marks):
            print(f"near {each.confidence:.2f}: {each.right:.1%} of {each.words} words right")

    def memory(self) -> None:
        """One stream, which hears the set over and over."""
        stream, hours = chainlab.Recognizer.load(self.model).stream(sample_rate=RATE), 0.0
        for samples in cycle(self.audio.values()):
            for start in range(0, len(samples), PIECE):
                stream.accept(samples[start : start + PIECE])
            if int(hours) < int(hours := hours + len(samples) / RATE / 3600):
                print(f"hour {hours:.0f}: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
            if hours >= self.given.hours:
                return

    @cached_property
    def _plain(self) -> dict[str, Transcript]:
        return self._transcribe(chainlab.Recognizer.load(self.model))

    def _transcribe(self, recognizer: "chainlab.Recognizer") -> dict[str, Transcript]:
        return {key: recognizer.transcribe(samples, RATE) for key, samples in self.audio.items()}

    def _load(self, kind: str, phrases: list[str]) -> "chainlab.Recognizer":
        """Timed after a plain load, which takes the imports."""
        grammar, hotwords = (phrases, None) if kind == "grammar" else (None, phrases)
        chainlab.Recognizer.load(self.model)
        start = _processor_time()
        chainlab.Recognizer.load(self.model)
        middle = _processor_time()
        recognizer = chainlab.Recognizer.load(self.model, grammar=grammar, hotwords=hotwords)
        plain, own = middle - start, _processor_time() - middle
        print(f"a load takes {own:.2f} s with {len(phrases)} phrases, and {plain:.2f} s without")
        return recognizer

    def _ending(self, key: str) -> tuple[Samples, float]:
        """The quiet after it is noise, as loud as its own quietest moment."""
        samples, end = self.audio[key], self._plain[key].words[-1].end
        level = samples[: len(samples) // 800 * 800].reshape(-1, 800).std(1).min()
        quiet = np.random.default_rng(0).normal(0, level, _QUIET_SECONDS * RATE).astype(np.int16)
        start = max(0, end - _ENDING_SECONDS)
        return np.concatenate([samples[round(start * RATE) :], quiet]), end - start


def _words(transcripts: Mapping[str, Transcript]) -> Transcripts:
    return {key: [word.text for word in as_spoken(x.words)] for key, x in transcripts.items()}


def _processor_time() -> float:
    """With that of the G2P program."""
    times = psutil.Process().cpu_times()
    return time.process_time() + times.children_user + times.children_system


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_dir", type=Path)
    parser.add_argument("parts", nargs="*", default=["speed", "grammar", "hotwords", "confidence"])
    parser.add_argument("--data", default="test")
    parser.add_argument("--every", type=int, default=1, help="take every so many utterances")
    parser.add_argument("--peers", nargs="*", default=["vosk", "vosk-static"])
    beams = ["10,2,3000", "13,2,3000", "13,6,7000", "15,8,7000"]
    parser.add_argument("--beams", nargs="*", default=beams, help="beam, lattice beam and states")
    parser.add_argument("--hours", type=int, default=10, help="of the part called memory")
    given = parser.parse_args()
    data = given.work_dir / "data" / given.data
    said = {each.id: each.words for each in read_data_dir(data)[:: given.every]}
    audio = {key: np.array(samples) for key, samples in read_utterances(data, RATE) if key in said}
    benchmark = Benchmark(given.work_dir.absolute() / "exp/chain/model", audio, said, given)
    for part in given.parts:
        print(f"\n{part}", flush=True)
        getattr(benchmark, part)()
