"""The second pass of one bundle, from the first pass's words to written ones."""

from collections.abc import Sequence
from dataclasses import replace

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.decoder import FAVOURED
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.files.text import read_entries
from chainlab.recognition.second_pass.comparison import Comparer, Comparison
from chainlab.recognition.second_pass.decoder import WhisperDecoder
from chainlab.recognition.second_pass.spelling import Spelling
from chainlab.recognition.second_pass.verdict import choose_words, place_in_time
from chainlab.recognition.second_pass.weights import Evidence, Support, Weights
from chainlab.search.vocabulary import Vocabulary
from chainlab.transcripts.words import Word, WrittenWord

_ALWAYS_THE_FIRST_PASS = Weights(dispute=(*[0] * len(Evidence._fields), -1))


class SecondPass:
    def __init__(
        self,
        bundle: Bundle,
        acoustics: Acoustics,
        vocabulary: Vocabulary,
        labels: Sequence[str],
        hotwords: Sequence[str],
        decoder: WhisperDecoder,
    ) -> None:
        """`labels` are the words of the graph. `vocabulary` can pronounce the `hotwords`."""
        self.weights = bundle.section("second_pass", Weights)
        favoured = [*hotwords]
        if bundle.has(FAVOURED):
            favoured += (line for _, line in read_entries(bundle.file(FAVOURED)))
        self._favoured = {word for phrase in favoured for word in vocabulary.normalise(phrase)}
        spelling = Spelling(vocabulary.normalise, favoured)
        self.compare = Comparer(bundle, acoustics, vocabulary, spelling, labels, decoder)
        self._frame_seconds = acoustics.frame_seconds

    def __call__(self, heard: Sequence[Word], frames: Frames, scores: Frames) -> list[Word]:
        """Where the first pass heard nothing, the decoder is not asked: it would invent text."""
        if not heard:
            return []
        settled = self.settle(self.compare(heard, frames, scores), self.weights)
        chance = self.weights.chance_of_being_right
        return [replace(word, confidence=round(chance(support), 2)) for word, support in settled]

    def settle(self, found: Comparison, weights: Weights) -> list[tuple[WrittenWord, Support]]:
        """Each winner fitted between its neighbours, but all together may not."""
        for rule, favoured in ((weights, self._favoured), (_ALWAYS_THE_FIRST_PASS, ())):
            chosen = choose_words(found, rule, favoured)
            timed = place_in_time(chosen, found, self.compare.network, self._frame_seconds)
            if timed is not None:
                return timed
        return [
            (WrittenWord(**vars(word), spoken=(word.text,)), Support(word.confidence, None, 0, 0))
            for word in found.heard
        ]
