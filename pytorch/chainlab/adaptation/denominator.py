"""A denominator FST for a bundle, which does not keep the one that it was trained with.

A few minutes of speech lack most sequences of phones, and the network would unlearn them. So the
phone LM also counts sentences that are drawn from the bundle's own language model.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from chainlab.bundle.manifest import Bundle
from chainlab.files.text import write_lines
from chainlab.kaldi.fst import Transducer
from chainlab.kaldi.pipes import run_kaldi
from chainlab.lang.lm.bundled import GRAPH_LM
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.ngram.flat_grammar import read_grammar
from chainlab.search.vocabulary import Vocabulary

_DRAWN_WORDS = 10_000
_PAUSE_SHARE = 0.15
_PHONE_LM = ("--ngram-order=3", "--no-prune-ngram-order=3", "--num-extra-lm-states=0")


def write_denominator(
    bundle: Bundle, vocabulary: Vocabulary, pause: int, heard: Iterable[Sequence[int]], target: Path
) -> None:
    """`heard` has the phones that the network is to learn from."""
    draw, names = random.Random(0), Symbols.read(bundle.file("lang")).by_number
    labels = _random_words(read_grammar(bundle.file(GRAPH_LM)), draw)
    words = [names[label] for label in labels]
    lexicon, drawn = vocabulary.pronounce(words), [pause]
    for word in filter(lexicon.__contains__, words):
        drawn += [*draw.choice(lexicon[word]), *[pause] * (draw.random() < _PAUSE_SHARE)]
    rows = enumerate([drawn, *heard])
    write_lines(target.with_name("phones.txt"), (f"{n} {' '.join(map(str, x))}" for n, x in rows))
    model = (bundle.file("tree"), bundle.file("0.trans_mdl"))
    run_kaldi(
        ["chain-est-phone-lm", *_PHONE_LM, "ark,t:phones.txt", "phone_lm.fst"], cwd=target.parent
    )
    for path in model:  # Kaldi would take some paths for commands
        target.with_name(path.name).write_bytes(path.read_bytes())
    names = [path.name for path in model]
    outputs = (target.name, "normalization.fst")
    run_kaldi(["chain-make-den-fst", *names, "phone_lm.fst", *outputs], cwd=target.parent)


def _random_words(grammar: Transducer, draw: random.Random) -> Iterator[int]:
    """A walk, which goes back to the start where a sentence ends."""
    totals = np.append(0, np.exp(-grammar.arcs["cost"], dtype=np.float64).cumsum())
    state = grammar.start
    for _ in range(2 * _DRAWN_WORDS):  # about every other step backs off
        low, high = totals[grammar.bounds[state : state + 2]]
        point = draw.uniform(low, high + np.exp(-float(grammar.final_costs[state])))
        if point >= high:
            state = grammar.start
            continue
        _, label, _, state = grammar.arcs[totals.searchsorted(point, "right") - 1].item()
        if label:
            yield label
