"""Recognition of given phrases and nothing else.

The phrases compete with a loop of any phones, which takes in all other speech and gives no words.
That loop always fits at least as well, so it pays for each phone. A phrase wins only if it fits
nearly as well as the best phones do.
"""

import math
from collections.abc import Sequence

from chainlab.bundle.manifest import Bundle
from chainlab.recognition.chain.decoder import Decoder
from chainlab.search.beam_search import BeamSearch
from chainlab.search.graph import search_graph
from chainlab.search.phone_graph import NO_PHONE, Hmms, PhoneGraph
from chainlab.search.token_passing import Beams
from chainlab.search.vocabulary import Spoken
from chainlab.search.word_spans import BestPath, by_label

_OTHER_SPEECH, _PHRASE_END = 1, 2
_PHONE_COST = 4.0
"""Unless the manifest has a `grammar_leniency`."""
_COST_OF_LEAVING = 10.0
"""A phrase part of the way, as speech does that only begins like it."""
# Without a pause around it, a short command would be found inside any sentence.
_PARTING_SECONDS = 0.3
_BEAMS = Beams(beam=40, lattice_beam=6, max_active=3000)


class GrammarDecoder(Decoder):
    def __init__(self, bundle: Bundle, spoken: Spoken, frame_seconds: float) -> None:
        super().__init__(bundle)
        self.beams, self.texts = _BEAMS, ["", "", "", *spoken.pronunciations]
        labels = {word: label for label, word in enumerate(self.texts)}
        hmms = Hmms.of(bundle)
        self._pause, graph = hmms.pause, PhoneGraph(hmms)
        ready, after = graph.node(may_pause=True), graph.node(may_pause=True)
        leniency = float(bundle.manifest.get("grammar_leniency", _PHONE_COST))
        other = graph.any_phones(_OTHER_SPEECH, leniency)
        graph.epsilon(ready, other)
        root = graph.node()
        children: dict[tuple[int, str], int] = {}  # phrases that begin alike share their nodes
        for source in (ready, after):
            graph.epsilon(source, root, cost=math.log(len(spoken.phrases)))
        for source in (after, other):
            graph.pause(source, ready, round(_PARTING_SECONDS / frame_seconds))
        for words in spoken.phrases:
            node = root
            for word in words:
                if (node, word) not in children:
                    child = children[node, word] = graph.node(may_pause=True)
                    graph.word(node, child, labels[word], spoken.pronunciations[word])
                    graph.epsilon(child, other, _OTHER_SPEECH, _COST_OF_LEAVING)
                node = children[node, word]
            graph.epsilon(node, after, _PHRASE_END)
        fst, _ = graph.compile([(ready, NO_PHONE)], finals={ready, after, other})
        self.graph = search_graph(fst, self.transitions.pdfs)

    def text_so_far(self, search: BeamSearch) -> str:
        path = BestPath.of(search.best_path(), self.transitions)
        words = self._in_whole_phrases([*path.labels, _PHRASE_END])
        return " ".join(self.texts[path.labels[number]] for number in words)

    def _spans(self, path: BestPath) -> list[tuple[list[int], range]]:
        spans = by_label((self._pause,), path)
        return [([path.labels[each]], spans[each]) for each in self._in_whole_phrases(path.labels)]

    def _in_whole_phrases(self, labels: Sequence[int]) -> list[int]:
        """The places of those words."""
        kept: list[int] = []
        start = 0
        for number, label in enumerate(labels):
            if label == _PHRASE_END:
                kept += range(start, number)
            if label in (_PHRASE_END, _OTHER_SPEECH):
                start = number + 1
        return kept
