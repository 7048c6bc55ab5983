"""Grammars and live captions on real speech. The words are cut out where the model aligns them.

usage: OMP_NUM_THREADS=1 python benchmarks/voice_commands.py MODEL CORPUS SET PART...

words: each of ten common words, cut tightly, under a grammar of those ten; and other words and
utterances, which it should reject. numbers: espeak-ng's commands, in and out of a range. size: a
grammar of a million sentences. captions: the utterances as one stream. server: twenty streams at
once, in real time, through `chainlab serve`.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import fmean, median

import numpy as np
import psutil
import soxr
from numpy.typing import NDArray
from websockets.sync.client import connect

from chainlab import Recognizer
from chainlab.audio.distortion import Signal
from chainlab.audio.reading import read_samples, read_signal
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.kaldi.data_dir import Utterance
from chainlab.scoring.error_rate import count_errors
from chainlab.transcripts.words import Word, as_spoken

RATE, PIECE = 16000, 3200
_MIN_WORD_SECONDS, _MAX_CUTS = 0.25, 150
_STREAMS, _SERVED_SECONDS = 20, 90


def words(model: str, clips: Sequence[Utterance]) -> None:
    aligner, cuts = Recognizer.load(model, second_pass=False, threads=1), []
    for clip in clips:
        audio = read_signal(source_of(clip), RATE)
        for word in aligner.align(audio, " ".join(clip.words), RATE, verbatim=True).words:
            if word.end - word.start >= _MIN_WORD_SECONDS:
                cuts.append((word.text, audio[round(word.start * RATE) : round(word.end * RATE)]))
    ten = [word for word, _ in Counter(x for x, _ in cuts if len(x) > 2).most_common(10)]
    inside = [each for each in cuts if each[0] in ten][:_MAX_CUTS]
    outside = [each for each in cuts if each[0] not in ten]
    without = [each for each in clips if not set(each.words) & set(ten)][:_MAX_CUTS]
    sentences = [("", read_signal(source_of(each), RATE)) for each in without]
    recognizer = Recognizer.load(model, grammar=ten, threads=1)
    print(*ten)
    for rate in (8000, RATE):

        def heard(some: Sequence[tuple[str, Signal]], rate: int = rate) -> list[Sequence[Word]]:
            return [
                recognizer.transcribe(soxr.resample(x, RATE, rate), rate).words for _, x in some
            ]

        found = zip(heard(inside), inside, strict=True)
        right = [own[0] for own, (word, _) in found if [x.text for x in own] == [word]]
        others = heard(outside[:: len(outside) // _MAX_CUTS + 1])
        rejected = fmean(not own for own in heard(sentences))
        false = [own[0].confidence for own in others if own]
        print(
            f"{rate} Hz: {len(right) / len(inside):.1%} of {len(inside)} right, with a mean "
            f"confidence of {fmean(x.confidence for x in right):.2f}; "
            f"{1 - len(false) / len(others):.1%} of {len(others)} other words rejected, "
            f"and the rest have {fmean(false or [0]):.2f}; "
            f"{rejected:.1%} of {len(sentences)} other utterances rejected"
        )


def numbers(model: str, _: Sequence[Utterance]) -> None:
    recognizer = Recognizer.load(
        model, grammar=["set a timer for {1..60:minutes} minutes"], threads=1
    )
    right, caught = [], []
    with tempfile.TemporaryDirectory() as folder:
        for number in (*range(2, 60, 3), 13, 15, 16, 18, 19, 70, 80, 90, *range(61, 200, 7)):
            text, audio = f"set a timer for {number} minutes", Path(folder, "command.wav")
            subprocess.run(["espeak-ng", "-ven-us", "-s150", "-w", audio, text], check=True)
            found = recognizer.transcribe(audio)
            if number <= 60:
                right.append(found.slots == {"minutes": number})
            else:
                caught.append(min((x.confidence for x in found.words), default=0) < 0.5)
    print(
        f"in range: {sum(right)} of {len(right)} right;",
        f"outside: {sum(caught)} of {len(caught)} caught",
    )


def size(model: str, _: Sequence[Utterance]) -> None:
    recognizer = Recognizer.load(model, grammar=["count {1..2}"], threads=1)
    for rule in ("move {1..100:x} by {1..100:y} [and] {1..100:z}", "pay {1..1000000:sum} dollars"):
        began, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        recognizer.stream(RATE, grammar=[rule])
        grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
        print(f"{rule}: {time.process_time() - began:.2f} s, the peak grows by {grown:.0f} MB")


def captions(model: str, clips: Sequence[Utterance]) -> None:
    clips, recognizer = clips[:: len(clips) // 30 + 1], Recognizer.load(model, threads=1)
    audio = np.concatenate([read_signal(source_of(each), RATE) for each in clips])
    stream, final, shown = recognizer.stream(RATE), list[Word](), list[tuple[float, set[str]]]()
    began = time.process_time()
    for start in range(0, len(audio), PIECE):
        asked = time.process_time()
        ended = as_spoken(
            x for each in stream.accept(audio[start : start + PIECE]) for x in each.words
        )
        final += ended
        latest = {*stream.partial.split()[-12:], *(word.text for word in ended)}
        shown.append(((start + PIECE) / RATE + time.process_time() - asked, latest))
    final += as_spoken(stream.finish().words)
    share = (time.process_time() - began) * RATE / len(audio)
    delays = [
        next((at for at, latest in shown if at > word.end and word.text in latest), np.inf)
        - word.end
        for word in final
    ]
    said = {"": [word for clip in clips for word in clip.words]}
    whole = as_spoken(recognizer.transcribe(audio, RATE).words)
    live, at_once = (
        count_errors(said, {"": [x.text for x in each]}).rate for each in (final, whole)
    )
    print(
        f"{len(audio) / RATE:.0f} s: {share:.2f} of real time, "
        f"median delay {median(delays):.2f} s, "
        f"WER {live:.2f} against {at_once:.2f} for the whole recording"
    )


def server(model: str, clips: Sequence[Utterance]) -> None:
    audio = np.concatenate([read_samples(source_of(each), RATE) for each in clips[:_MAX_CUTS]])
    command = [sys.executable, "-m", "chainlab", "serve", model, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        address = next(x for x in child.stderr or () if "http://" in x).split("http://")[1].strip()
        process, began = psutil.Process(child.pid), time.monotonic()
        used, megabytes = sum(process.cpu_times()[:2]), []
        with ThreadPoolExecutor(_STREAMS) as clients:
            shares = (np.roll(audio, n * len(audio) // _STREAMS) for n in range(_STREAMS))
            running = [clients.submit(_lags, address, x[: _SERVED_SECONDS * RATE]) for x in shares]
            while wait(running, _SERVED_SECONDS / 6).not_done:
                megabytes.append(round(process.memory_info().rss / 1e6))
        cores = (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - began)
        child.terminate()
    lags = np.concatenate([each.result() for each in running])
    print(
        f"{_STREAMS} streams: {cores:.2f} cores busy; an answer comes after {median(lags):.2f} s, "
        f"at worst {lags.max():.2f} s; MB as time passes: {megabytes}"
    )


def _lags(address: str, samples: NDArray[np.int16]) -> list[float]:
    """Speak in real time. Gives the seconds from each piece's end to its answer."""
    lags = []
    with connect(f"ws://{address}", proxy=None) as link:
        link.send(json.dumps({"config": {"sample_rate": RATE}}))
        began = time.monotonic()
        for end in range(PIECE, len(samples), PIECE):
            time.sleep(max(0, began + end / RATE - time.monotonic()))
            link.send(samples[end - PIECE : end].tobytes())
            link.recv()
            lags.append(time.monotonic() - began - end / RATE)
    return lags


PARTS = {each.__name__: each for each in (size, words, numbers, captions, server)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("set")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    given = parser.parse_args()
    clips = [clip for _, clip in sorted(read_corpus(given.corpus)[1].sets[given.set].items())]
    for name in given.parts:
        PARTS[name](given.model, clips)


if __name__ == "__main__":
    main()
