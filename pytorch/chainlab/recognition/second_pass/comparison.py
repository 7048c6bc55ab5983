"""Sets the decoder's transcript of an utterance beside the first pass's, and gathers evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.recognition.second_pass.decoder import TokenTree, WhisperDecoder
from chainlab.recognition.second_pass.disputes import Passage, passages
from chainlab.recognition.second_pass.judges import Branch, LmJudge, NetworkJudge, score_branches
from chainlab.recognition.second_pass.proposal import ProposedWord, Step, propose, proposed_words
from chainlab.recognition.second_pass.spelling import Spelling, closing_marks
from chainlab.recognition.second_pass.weights import Evidence
from chainlab.search.vocabulary import Vocabulary
from chainlab.text.rules import UNKNOWN_WORD
from chainlab.transcripts.words import Word

_MAX_NETWORK_LEAD = 40.0
"""Words that the network scores this much lower were not said, however sure the decoder is."""


class Dispute(NamedTuple):
    written: tuple[str, ...]
    """The first pass's words, in the case that the decoder finds likeliest."""
    evidence: Evidence | None
    """None if the proposal cannot have been said there."""


@dataclass(frozen=True)
class Comparison:
    heard: Sequence[Word]
    proposed: Sequence[ProposedWord]
    passages: Sequence[Passage]
    disputes: dict[Passage, Dispute]
    scores: Frames
    """The network's, with the garbage model's."""

    def heard_in(self, passage: Passage) -> list[str]:
        return [self.heard[place].text for place in passage.heard]

    def proposed_in(self, passage: Passage) -> list[str]:
        return [word for place in passage.proposed for word in self.proposed[place].spoken]


class Comparer:
    """It holds no state of an utterance, so threads may share it."""

    def __init__(
        self,
        bundle: Bundle,
        acoustics: Acoustics,
        vocabulary: Vocabulary,
        spelling: Spelling,
        labels: Sequence[str],
        decoder: WhisperDecoder,
    ) -> None:
        """`labels` are the words of the bundle's graph."""
        self.decoder, self._lm = decoder, LmJudge(bundle, labels)
        self.network = NetworkJudge(bundle, vocabulary, acoustics.num_pdfs)
        self._normalise, self._spelling = vocabulary.normalise, spelling
        self._frame_seconds = acoustics.frame_seconds

    def __call__(self, heard: Sequence[Word], frames: Frames, scores: Frames) -> Comparison:
        tree, texts = self.decoder.listen(frames), [word.text for word in heard]
        steps = propose(self.decoder, tree, list(map(self._spelling.plain, texts)))
        proposed = proposed_words(self.decoder, steps, self._normalise)
        parts = list(passages(texts, proposed))
        found = Comparison(heard, proposed, parts, {}, self.network.with_garbage(scores))
        disputed = [each for each in parts if not each.is_agreed]
        for passage, (written, lead) in zip(
            disputed, self._decoder_opinions(found, disputed, tree, steps), strict=True
        ):
            found.disputes[passage] = Dispute(written, self._evidence(found, passage, lead))
        return found

    def _decoder_opinions(
        self, found: Comparison, disputed: Sequence[Passage], tree: TokenTree, steps: Sequence[Step]
    ) -> list[tuple[tuple[str, ...], float]]:
        """For each dispute: how it would write the first pass, and by how much it prefers its own.

        Both sides get the same punctuation, and are followed by the same token.
        """
        starts = [*(word.steps.start for word in found.proposed), len(steps) - 1]
        variants = [self._spelling.variants(found.heard_in(each)) for each in disputed]
        owns = [steps[starts[x.proposed.start] : starts[x.proposed.stop] + 1] for x in disputed]
        branches: list[Branch] = []
        for passage, ways, own in zip(disputed, variants, owns, strict=True):
            marks = "".join(closing_marks(found.proposed[n].text) for n in passage.proposed[-1:])
            texts = ("".join(f" {word}" for word in way) + marks for way in ways)
            branches += (Branch(own[0], [*self.decoder.encode(x), own[-1].token]) for x in texts)
        scores, opinions = iter(score_branches(tree, branches)), []
        for ways, own in zip(variants, owns, strict=True):
            best, written = max((next(scores), way) for way in ways)
            opinions.append((written, sum(float(x.logs[x.token]) for x in own) - best))
        return opinions

    def _evidence(self, found: Comparison, passage: Passage, decoder: float) -> Evidence | None:
        """The network hears each side between the agreed words on its left and right."""
        heard, proposed, words = found.heard_in(passage), found.proposed_in(passage), found.heard
        before, after = words[: passage.heard.start], words[passage.heard.stop :]
        start = round(before[-1].start / self._frame_seconds) if before else None
        end = round(after[0].end / self._frame_seconds) if after else None
        left, right = ([word.text for word in each] for each in (before, after))
        if UNKNOWN_WORD in proposed:
            return None
        theirs, ours = (
            self.network.align([*left[-1:], *each, *right[:1]], found.scores[start:end])
            for each in (proposed, heard)
        )
        if not (theirs and ours) or ours.gain - theirs.gain > _MAX_NETWORK_LEAD:
            return None
        return Evidence(
            theirs.gain - ours.gain,
            self._lm.score(left, proposed, right) - self._lm.score(left, heard, right),
            decoder,
            len(proposed) - len(heard),
            sum(not self.network.knows(word) for word in proposed),
            min((words[place].confidence for place in passage.heard), default=0.5),
            min((found.proposed[place].chance for place in passage.proposed), default=0.5),
            fmean(word.confidence for word in words),
            fmean([word.chance for word in found.proposed] or [0.5]),
        )
