"""From a network's scores to words, with their times and how sure each is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.kaldi.tables import read_table
from chainlab.kaldi.transitions import Transitions
from chainlab.lang.lm.bundled import GRAPH_LM, RESCORING_LM
from chainlab.lang.subwords import as_words, spelling, word_ranges
from chainlab.networks.session import NETWORK
from chainlab.recognition.chain.hotwords import with_hotwords
from chainlab.recognition.chain.neural_lm import NEURAL_LM, NeuralLm
from chainlab.scoring.calibration import Calibration
from chainlab.search.beam_search import BeamSearch
from chainlab.search.decoding_graph import DecodingGraph, is_rescored
from chainlab.search.graph import Graph
from chainlab.search.lattice import Lattice
from chainlab.search.phone_graph import Hmms
from chainlab.search.rescoring import OUTSIDE_LM, Rescorer
from chainlab.search.token_passing import Beams
from chainlab.search.vocabulary import Spoken
from chainlab.search.word_spans import BestPath, span_finder
from chainlab.transcripts.words import Word

# Of homophones that the LM cannot tell apart, the first wins.
_MAX_NUDGE = 0.001


def acoustic_scale(bundle: Bundle) -> float:
    """What the LM weight chosen on dev comes to; that is quoted for lattices scaled by 10."""
    return 10 / float(bundle["lm_weight"])


class Decoder(ABC):
    """It holds no state of an utterance, so threads may share it."""

    graph: Graph
    beams: Beams
    texts: list[str]
    """By label. One that is not to be shown, such as the unknown word's, is empty."""
    _calibration: Calibration | None = None
    _scale, _penalty = 1.0, 0.0

    def __init__(self, bundle: Bundle) -> None:
        self.transitions = Transitions.read(bundle.file("0.trans_mdl"))
        silences = bundle.file("lang/phones/silence.csl").read_text().split(":")
        self._is_speech = ~np.isin(self.transitions.phones, [0, *map(int, silences)])

    def search(self) -> BeamSearch:
        return BeamSearch(self.graph, self.beams)

    def trailing_pause(self, search: BeamSearch) -> int:
        """The frames since the best path so far was last in speech."""
        ids = search.best_path()["label"]
        speech = np.flatnonzero(self._is_speech[ids[ids > 0]])
        return search.frames - (int(speech[-1]) + 1 if len(speech) else 0)

    def text_so_far(self, search: BeamSearch) -> str:
        labels = search.best_path()["output"] & ~OUTSIDE_LM
        return " ".join(self.words_of(labels[labels > 0].tolist()))

    def words_of(self, labels: Sequence[int]) -> list[str]:
        """Those that are to be shown, with subword units joined."""
        return list(filter(None, as_words([self.texts[label] for label in labels])))

    def words(self, search: BeamSearch, frame_seconds: float) -> list[Word]:
        """This ends the search."""
        words = self.uncalibrated_words(self.rescored(search.lattice(), self.beams), frame_seconds)
        confidences = [word.confidence for word in words]
        if self._calibration:
            seconds = [word.end - word.start for word in words]
            confidences = self._calibration(confidences, seconds).tolist()
        return [
            replace(word, confidence=round(confidence, 2))
            for word, confidence in zip(words, confidences, strict=True)
        ]

    def rescored(self, lattice: Lattice, beams: Beams) -> Lattice:
        """A search's lattice with the costs that decide between its words, not yet weighed."""
        return lattice

    def weighed(self, lattice: Lattice) -> Lattice:
        """With the LM weight and the insertion penalty that were chosen on dev."""
        return lattice.weighed(self._scale, self._penalty)

    def uncalibrated_words(self, lattice: Lattice, frame_seconds: float) -> list[Word]:
        """The best words of a rescored lattice. Each has the posterior of its least sure unit."""
        lattice = self.weighed(lattice)
        path = BestPath.of(self._best_path(lattice), self.transitions)
        found = [(labels, span) for labels, span in self._spans(path) if self.texts[labels[0]]]
        timed = [
            (labels, path.starts[span.start], path.starts[span.stop]) for labels, span in found
        ]
        units = [(label, start, end) for labels, start, end in timed for label in set(labels)]
        posteriors = dict(zip(units, lattice.word_posteriors(units), strict=True))
        return [
            Word(
                spelling(self.texts[label] for label in labels),
                *(start * frame_seconds, end * frame_seconds),
                min(posteriors[label, start, end] for label in labels),
            )
            for labels, start, end in timed
        ]

    def _best_path(self, lattice: Lattice) -> NDArray[Any]:
        return lattice.best_path()

    @abstractmethod
    def _spans(self, path: BestPath) -> list[tuple[list[int], range]]:
        """Each word's label, or those of its subword units, with its phones."""


class LmDecoder(Decoder):
    """Searches the bundle's graph, and rescores the lattice with any larger LM."""

    def __init__(self, bundle: Bundle, hotwords: Spoken | None = None) -> None:
        super().__init__(bundle)
        self.beams = Beams(*(bundle[key] for key in Beams._fields))
        self._scale, self._penalty = acoustic_scale(bundle), float(bundle["insertion_penalty"])
        if stored := bundle.manifest.get("confidence"):
            self._calibration = Calibration(*(stored[key] for key in Calibration._fields))
        self.graph, words, hubs = DecodingGraph.load(bundle, self.transitions)
        added = {}
        if hotwords:
            words += sorted(hotwords.pronunciations.keys() - words)
            labels = {word: label for label, word in enumerate(words)}
            added = {labels[word]: ways for word, ways in hotwords.pronunciations.items()}
            try:
                self.graph = with_hotwords(self.graph, hubs, Hmms.of(bundle), hotwords, labels)
            except ValueError as error:
                cure = "use the graph that stage 7 wrote"
                raise InputError(bundle.path / "graph", f"{error}; {cure}") from None
        hidden = {words[0], *read_table(bundle.file("lang/oov.txt"))}
        self.texts = ["" if word in hidden else word for word in words]
        self._find_spans = span_finder(bundle, words, added)
        self._rescore = None
        if is_rescored(bundle):
            self._rescore = Rescorer(bundle.file(GRAPH_LM), bundle.file(RESCORING_LM))
        self._hotwords, self._neural_lm = [*added], None
        if entry := bundle.manifest.get(NEURAL_LM):
            self._neural_lm = NeuralLm(bundle.file(f"{NEURAL_LM}/{NETWORK}").parent)
            self._neural_weight = float(entry["weight"])

    def rescored(self, lattice: Lattice, beams: Beams) -> Lattice:
        if self._rescore:
            lattice = self._rescore(lattice, beams.lattice_beam)
        lattice.arcs["output"] &= ~OUTSIDE_LM
        lattice.arcs["cost"] += lattice.arcs["output"] * (_MAX_NUDGE / len(self.texts))
        return lattice

    def _best_path(self, lattice: Lattice) -> NDArray[Any]:
        if not self._neural_lm:
            return lattice.best_path()
        rivals = self._neural_lm.rivals(lattice, self.words_of)
        # It knows nothing of hotwords, so it may not take one away.
        counts = np.array([np.isin(x["output"], self._hotwords).sum() for x in rivals.paths])
        rivals.costs[counts < counts[0]] = np.inf
        return rivals.paths[rivals.best(self._neural_weight)]

    def _spans(self, path: BestPath) -> list[tuple[list[int], range]]:
        places = word_ranges([self.texts[label] for label in path.labels])
        words = (path.labels[each.start : each.stop] for each in places)
        return list(zip(words, self._find_spans(path), strict=False))
