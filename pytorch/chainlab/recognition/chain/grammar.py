"""Recognition of a grammar's phrases and nothing else.

The phrases compete with a loop of any phones, which takes in all other speech and gives no words.
That loop always fits at least as well, so it pays for each phone. A phrase wins only if it fits
nearly as well as the best phones do, and its words are as sure as they come near them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from chainlab.alignment.agreement import confidence
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.recognition.chain.decoder import Decoder
from chainlab.search.beam_search import BeamSearch
from chainlab.search.graph import search_graph
from chainlab.search.phone_graph import NO_PHONE, Hmms, PhoneGraph
from chainlab.search.phrases import Phrases
from chainlab.search.token_passing import Beams
from chainlab.search.vocabulary import Vocabulary
from chainlab.search.word_graph import END, START, OtherNumber, Slot, WordGraph
from chainlab.search.word_spans import BestPath, by_label
from chainlab.transcripts.words import LastWord, Word

_OTHER_SPEECH, _PHRASE_END, _OTHER_NUMBER = 1, 2, 3
_PHONE_COST = 4.0
"""The usual leniency."""
_COST_OF_LEAVING = 10.0
"""A phrase part of the way, as speech does that only begins like it."""
_COST_OF_OTHER_NUMBER = 3.0
_COST_OF_RUNNING_ON = 6.0
"""From a phrase into the next with no pause, or any stray sound beside one would be a phrase."""
_COST_OF_OTHER_SPEECH = 3.0
"""Paid once, since a short word has too few phones to make up for a faint one."""
# Without a pause around it, a short command would be found inside any sentence.
_PARTING_SECONDS = 0.3
_BEAMS = Beams(beam=40, lattice_beam=6, max_active=3000)


class _KeepingSearch(BeamSearch):
    """It keeps the scores, by which its words are judged at the end."""

    scores: tuple[Frames, ...] = ()

    def advance(self, scores: Frames) -> None:
        super().advance(scores)
        self.scores += (scores,) * bool(len(scores))


class GrammarDecoder(Decoder):
    def __init__(
        self, bundle: Bundle, phrases: Phrases, vocabulary: Vocabulary, frame_seconds: float
    ) -> None:
        super().__init__(bundle)
        words = WordGraph(phrases, vocabulary.normalise)
        ways = vocabulary.pronounce_lines(words.words, phrases)
        self.beams, self.texts = _BEAMS, ["", "", "", "", *ways]
        self._slots: dict[int, Slot] = {}
        labels = {word: label for label, word in enumerate(self.texts)}
        self._garbage, hmms = GarbageModel(bundle, bundle["network"]["num_pdfs"]), Hmms.of(bundle)
        self._pause, graph = hmms.pause, PhoneGraph(hmms)
        ready, after = graph.node(may_pause=True), graph.node(may_pause=True)
        # Users of earlier releases set this in the manifest.
        usual = float(bundle.manifest.get("grammar_leniency", _PHONE_COST))
        other = graph.any_phones(
            _OTHER_SPEECH, usual if phrases.leniency is None else phrases.leniency
        )
        graph.epsilon(ready, other, cost=_COST_OF_OTHER_SPEECH)
        spoken = {source for source, _, label in words.arcs if isinstance(label, str)} - {START}
        nodes = [graph.node(may_pause=number in spoken) for number in range(words.num_nodes)]
        for source, cost in ((ready, 0.0), (after, _COST_OF_RUNNING_ON)):
            graph.epsilon(source, nodes[START], cost=cost + math.log(words.num_templates))
        for source in (after, other):
            graph.pause(source, ready, round(_PARTING_SECONDS / frame_seconds))
        for source, target, label in words.arcs:
            ends = nodes[source], nodes[target]
            if isinstance(label, str):
                graph.word(*ends, labels[label], ways[label])
            elif isinstance(label, OtherNumber):
                within = graph.node(may_pause=True)
                for word in label.words:
                    graph.word(ends[0], within, _OTHER_NUMBER, ways[word], _COST_OF_OTHER_NUMBER)
                    graph.word(within, within, _OTHER_NUMBER, ways[word], _COST_OF_OTHER_NUMBER)
                graph.epsilon(within, ends[1])
            elif label:
                self._slots[len(self.texts)] = label
                graph.epsilon(*ends, len(self.texts))
                self.texts.append("")
            else:
                graph.epsilon(*ends)
        for node in spoken:
            graph.epsilon(nodes[node], other, _OTHER_SPEECH, _COST_OF_LEAVING)
        graph.epsilon(nodes[END], other, _OTHER_SPEECH, _COST_OF_LEAVING)
        graph.epsilon(nodes[END], after, _PHRASE_END)
        fst, _ = graph.compile([(ready, NO_PHONE)], finals={ready, after, other})
        self.graph = search_graph(fst, self.transitions.pdfs)

    def search(self) -> BeamSearch:
        return _KeepingSearch(self.graph, self.beams)

    def text_so_far(self, search: BeamSearch) -> str:
        labels = BestPath.of(search.best_path(), self.transitions).labels
        places = (place for phrase in _whole_phrases([*labels, _PHRASE_END]) for place in phrase)
        return " ".join(self.words_of([labels[place] for place in places]))

    def words(self, search: BeamSearch, frame_seconds: float) -> list[Word]:
        assert isinstance(search, _KeepingSearch)
        arcs = (lattice := search.lattice()).best_path()
        path, rivals = (
            BestPath.of(arcs, self.transitions),
            iter(self.uncalibrated_words(lattice, frame_seconds)),
        )
        if not (phrases := list(_whole_phrases(path.labels))):
            return []
        scores, _ = self._garbage.with_garbage(np.concatenate(search.scores))
        ids = arcs["label"][arcs["label"] > 0]
        gains = (
            scores[np.arange(len(ids)), self.transitions.pdfs[ids]]
            - scores[:, -1]
            - self.transitions.costs[ids]
        )
        spans, found = by_label((self._pause,), path), list[Word]()
        for phrase in phrases:
            said = [spans[place] for place in phrase if self.texts[path.labels[place]]]
            for span, word in zip(said, rivals, strict=False):
                margin = gains[path.starts[span.start] : path.starts[span.stop]].sum() / len(span)
                found.append(
                    replace(word, confidence=min(round(word.confidence, 2), confidence(margin)))
                )
            if said and (slots := self._slots_of([path.labels[place] for place in phrase])):
                found[-1] = LastWord(**vars(found[-1]), slots=slots)
        return found

    def _slots_of(self, labels: Sequence[int]) -> dict[str, str | int]:
        slots: dict[str, str | int] = {}
        for name, value in (self._slots[label] for label in labels if label in self._slots):
            earlier = slots.get(name)
            is_rest = isinstance(earlier, int) and isinstance(value, int) and earlier % 1000 == 0
            slots[name] = earlier + value if is_rest else value  # type: ignore[operator]
        return slots

    def _spans(self, path: BestPath) -> list[tuple[list[int], range]]:
        spans = by_label((self._pause,), path)
        return [
            ([path.labels[x]], spans[x]) for phrase in _whole_phrases(path.labels) for x in phrase
        ]


def _whole_phrases(labels: Sequence[int]) -> Iterator[range]:
    """The places of their labels. One with a number outside its range is left out."""
    start = 0
    for number, label in enumerate(labels):
        if label == _PHRASE_END and _OTHER_NUMBER not in labels[start:number]:
            yield range(start, number)
        if label in (_PHRASE_END, _OTHER_SPEECH):
            start = number + 1
