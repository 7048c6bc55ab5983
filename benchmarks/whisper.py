"""A model on Whisper base beside faster-whisper: errors, processor time and memory.

usage: python benchmarks/whisper.py MODEL PEER_PYTHON [PART...] --corpora DIR... [--noise DIR]

It needs `pip install ctranslate2`, to convert the model, and GNU time.
PEER_PYTHON is that of an environment with only `pip install faster-whisper`, since it starts far
more slowly beside torch. It runs the base model in int8, with greedy search and its own retries.
Each figure is of a whole command on one thread. Errors are counted after Whisper's normaliser.

  clips  each corpus's test set, a file for each utterance
  beam   the same, by the peer's default beam search alone
  long   the first ten minutes of each test set as one file, where the peer also gives word times
  start  one clip of five seconds, five times
  noise  ten minutes of the sounds in --noise and of silence, with the peer's voice filter on
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
from ctranslate2.converters import TransformersConverter
from transformers import WhisperTokenizer

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import find_audio, read_signal
from chainlab.audio.source import AudioSource
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.scoring.error_rate import count_errors

RATE, WHISPER = 16000, "openai/whisper-base"
_TEN_MINUTES = 600 * RATE
_GREEDY = {"beam_size": 1}
_CLIPS = {"without_timestamps": True}  # its fastest way


class Outcome(NamedTuple):
    texts: dict[str, str]
    seconds: float
    megabytes: int


@dataclass
class Benchmark:
    given: argparse.Namespace
    scratch: Path

    def clips(self) -> None:
        for name, said, audio in self._test_sets():
            self._report(f"{name}, clips", said, audio, self._all(audio, _GREEDY | _CLIPS))

    def beam(self) -> None:
        for name, said, audio in self._test_sets():
            peer = self._peer(self._files(audio), _CLIPS)
            self._report(f"{name}, clips", said, audio, {"faster-whisper, beam 5": peer})

    def long(self) -> None:
        for name, said, audio in self._test_sets():
            ends = np.cumsum([len(each) for each in audio.values()])
            keys = list(audio)[: ends.searchsorted(_TEN_MINUTES)]
            joined = {"long": np.concatenate([audio[key] for key in keys])}
            found = self._all(joined, _GREEDY | {"word_timestamps": True})
            self._report(
                f"{name}, long", {"long": " ".join(map(said.__getitem__, keys))}, joined, found
            )

    def start(self) -> None:
        _, _, audio = next(self._test_sets())
        clip = min(audio.values(), key=lambda each: abs(len(each) - 5 * RATE))
        rounds = [self._all({"clip": clip}, _GREEDY | _CLIPS) for _ in range(6)][1:]
        for name in rounds[0]:
            low, *_, high = seconds = sorted(each[name].seconds for each in rounds)
            peak = max(each[name].megabytes for each in rounds)
            print(f"start: {name}: {np.median(seconds):.2f} s ({low:.2f} to {high:.2f}), {peak} MB")

    def noise(self) -> None:
        """Each sound is followed by as long of digital silence or of faint hiss."""
        generator, parts = np.random.default_rng(0), list[Signal]()
        for number, path in enumerate(find_audio(self.given.noise)):
            sound = read_signal(AudioSource.of_file(path), RATE)
            parts += [sound, generator.normal(0, 0.002 * (number % 2), len(sound))]
        audio = {"noise": np.resize(np.concatenate(parts), _TEN_MINUTES)}
        for name, found in self._all(audio, _GREEDY | {"vad_filter": True}).items():
            text = found.texts["noise"]
            print(f"noise: {name}: {len(text.split())} word(s) {text[:200]}")

    def _test_sets(self) -> Iterator[tuple[str, dict[str, str], dict[str, Signal]]]:
        for corpus in self.given.corpora:
            clips = sorted(read_corpus(corpus)[1].sets[self.given.split].items())
            numbered = {str(number): clip for number, (_, clip) in enumerate(clips)}
            said = {key: " ".join(clip.words) for key, clip in numbered.items()}
            yield (
                corpus.name,
                said,
                {k: read_signal(source_of(x), RATE) for k, x in numbered.items()},
            )

    def _files(self, audio: Mapping[str, Signal]) -> list[Path]:
        for key, samples in audio.items():
            soundfile.write(self.scratch / f"{key}.wav", samples.clip(-1, 1), RATE)
        return [self.scratch / f"{key}.wav" for key in audio]

    def _all(self, audio: Mapping[str, Signal], options: Mapping[str, Any]) -> dict[str, Outcome]:
        files = self._files(audio)
        ours = [sys.executable, "-m", "chainlab", "transcribe", self.given.model, "--nj=1", *files]
        return {
            "faster-whisper": self._peer(files, options),
            "chainlab": self._run(ours),
            "chainlab, first pass": self._run([*ours, "--no-second-pass"]),
        }

    def _peer(self, files: Sequence[Path], options: Mapping[str, Any]) -> Outcome:
        script, model = Path(__file__).with_name("whisper_peer.py"), self.scratch / "whisper"
        if not model.exists():
            converter = TransformersConverter(WHISPER, copy_files=["tokenizer.json"])
            converter.convert(str(model), quantization="int8")
        return self._run([self.given.peer_python, "-P", script, model, json.dumps(options), *files])

    def _run(self, command: Sequence[Any]) -> Outcome:
        """Under GNU time, since our own child's peak memory would start from ours."""
        timed = ["/usr/bin/time", "--format=%U %S %M", f"--output={self.scratch}/time", *command]
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        lines = subprocess.check_output(timed, env=os.environ | one_thread, text=True).splitlines()
        user, system, peak = map(float, (self.scratch / "time").read_text().split())
        texts = dict(line.partition("\t")[::2] for line in lines)
        return Outcome(texts, user + system, round(peak / 1024))

    def _report(
        self,
        title: str,
        said: Mapping[str, str],
        audio: Mapping[str, Signal],
        found: Mapping[str, Outcome],
    ) -> None:
        normalise = WhisperTokenizer.from_pretrained(WHISPER).normalize
        seconds, peer = sum(map(len, audio.values())) / RATE, next(iter(found.values()))
        for name, each in found.items():
            sides = (
                {k: normalise(x).split() for k, x in side.items()} for side in (said, each.texts)
            )
            print(
                f"{title}: {name}: {count_errors(*sides)}, {seconds / each.seconds:.1f} times real "
                f"time, {each.seconds / peer.seconds:.2f} of the peer's, {each.megabytes} MB",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("peer_python")
    parser.add_argument("parts", nargs="*", default=["clips", "long", "start", "noise"])
    parser.add_argument("--corpora", type=Path, nargs="+", default=[])
    parser.add_argument("--split", default="test")
    parser.add_argument("--noise", type=Path)
    given = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in given.parts:
            getattr(Benchmark(given, Path(folder)), part)()
