"""Which phones each training utterance has, as the frozen model aligns it."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chainlab.files.text import read_entries, split_words
from chainlab.kaldi.tables import read_symbols, read_table
from chainlab.search.beam_search import BeamSearch
from chainlab.search.graph import Graph, search_graph
from chainlab.search.phone_graph import NO_PHONE, Hmms, PhoneGraph
from chainlab.search.token_passing import Beams
from chainlab.search.word_spans import BestPath, PhoneIds, by_label
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features
from chainlab.tasks.chain.stored_features import stored_utterances

_BEAMS = Beams(beam=200, lattice_beam=0, max_active=sys.maxsize)


class AlignedPhones(NamedTuple):
    phones: list[int]
    joints: list[tuple[int, int]]
    """For each word but the first, the place of its first phone, and its first frame."""


def aligned_phones(
    model: AcousticModel, hmms: Hmms, lang: Path, data: Path
) -> Iterator[tuple[str, AlignedPhones]]:
    """With its pauses, and the pronunciations that fit best. One that does not fit is left out."""
    lexicon, texts = _read_lexicon(lang), read_table(data / "text")
    (unknown,) = read_table(lang / "oov.txt")
    features = (Features(key, frames) for key, _, frames in stored_utterances(data))
    for key, scores in model.compute(features):
        words = [lexicon.get(word, lexicon[unknown]) for word in split_words(texts[key])]
        search = BeamSearch(_graph(words, hmms), _BEAMS)
        search.advance(scores)
        if len(scores) and np.isfinite(search.cost_of_ending()):
            path = BestPath.of(search.best_path(complete=True), hmms.transitions)
            joints = [(x.start, path.starts[x.start]) for x in by_label([hmms.pause], path)[1:]]
            yield key, AlignedPhones(path.phones, joints)


def _graph(words: Sequence[Sequence[PhoneIds]], hmms: Hmms) -> Graph:
    graph = PhoneGraph(hmms)
    gaps = [graph.node(may_pause=True) for _ in range(len(words) + 1)]
    for label, ways in enumerate(words, 1):
        graph.word(gaps[label - 1], gaps[label], label, ways)
    return search_graph(graph.compile([(gaps[0], NO_PHONE)], gaps[-1:])[0], hmms.transitions.pdfs)


def _read_lexicon(lang: Path) -> Mapping[str, list[PhoneIds]]:
    phones, lexicon = read_symbols(lang / "phones.txt"), defaultdict(list)
    for _, line in read_entries(lang / "phones/align_lexicon.txt"):
        word, _, *way = line.split()
        lexicon[word].append(tuple(map(phones.__getitem__, way)))
    return dict(lexicon)
