"""Prints the weights of the starter model's second pass, for `second_pass/weights.py`.

usage: python local/english_second_pass.py CORPUS_DIR...

The first pass was trained on speech like that of these corpora's dev sets, and is far worse on
other kinds, while Whisper is not. Rules that were tuned on dev alone would trust it too much. So
each utterance is also heard hurried, and hurried in a room with other voices.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from chainlab.audio import distortion
from chainlab.audio.distortion import Signal
from chainlab.audio.reading import read_signal
from chainlab.audio.waveforms import source_of
from chainlab.bundle.opening import STARTER, open_bundle
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.kernels.cores import usable_cores
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.recognition.references import chain_rules
from chainlab.scoring.error_rate import count_errors
from chainlab.tasks.chain.second_pass_tuning import compare_passes, tune_weights

RATE = 16000


def hurried(speech: Signal, tempo: float) -> Signal:
    """Faster, at the same pitch."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(speech[None].astype(np.float32), "flt", "mono")
    frame.rate, parts = RATE, []
    graph.push(frame)
    graph.push(None)
    try:
        while True:
            parts.append(graph.pull().to_ndarray()[0])  # type: ignore[union-attr]
    except EOFError:
        return np.concatenate(parts)


def versions(clips: Sequence[Signal], number: int) -> Iterator[Signal]:
    """Of one of the `clips`. Others are the voices behind it."""
    draw, speech = np.random.default_rng(number), clips[number]
    yield speech
    yield distortion.equalise(hurried(speech, draw.uniform(1.3, 1.7)), draw)
    room = distortion.simulate_room(draw.uniform(0.1, 0.4), RATE, draw)
    heard = distortion.reverberate(hurried(speech, draw.uniform(1.1, 1.4)), room)
    voices = [clips[other] for other in draw.integers(len(clips), size=4)]
    babble = np.sum([distortion.random_stretch(each, len(heard), draw) for each in voices], 0)
    yield distortion.add_noise(heard, babble, draw.uniform(12, 25))


def print_weights(corpora: Sequence[Path]) -> None:
    bundle = open_bundle(Path(STARTER))
    engine, normalise = ChainEngine(bundle, "cpu"), chain_rules(bundle).normalise
    assert engine.second_pass
    dev = [each for corpus in corpora for each in read_corpus(corpus)[1].sets["dev"].values()]
    clips = [read_signal(source_of(each), RATE) for each in dev]
    utterances = (
        (normalise(" ".join(each.words)), engine.frames(version.astype(np.float32)))
        for number, each in enumerate(dev)
        for version in versions(clips, number)
    )
    trials = list(compare_passes(engine, utterances, usable_cores()))
    tuned = tune_weights(engine.second_pass, trials)
    said = {str(number): trial.said for number, trial in enumerate(trials)}
    for name, words in {"first pass": tuned.first_pass, "both": tuned.both_passes}.items():
        print(name, count_errors(said, dict(zip(said, words, strict=True))))
    print(tuned.weights)


if __name__ == "__main__":
    print_weights([*map(Path, sys.argv[1:])])
