"""Settles the disputes of an utterance, and writes its words with times and confidences."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import accumulate

from chainlab.recognition.second_pass.comparison import Comparison
from chainlab.recognition.second_pass.disputes import Passage
from chainlab.recognition.second_pass.judges import NetworkJudge
from chainlab.recognition.second_pass.spelling import capitalised, closing_marks, ends_sentence
from chainlab.recognition.second_pass.weights import Support, Weights
from chainlab.transcripts.words import WrittenWord

_CERTAIN = 10.0
"""The lead of a side that wins without being weighed."""
_MAX_COST_OF_FAVOUR = 8.0
"""A favoured word wins unless the network scores it this much lower than its rival."""


@dataclass
class Chosen:
    text: str
    spoken: tuple[str, ...]
    support: Support


def lead_of_proposal(
    found: Comparison, passage: Passage, weights: Weights, favoured: Container[str]
) -> float:
    """Above 0 if it wins the dispute."""
    if not (evidence := found.disputes[passage].evidence):
        return -_CERTAIN
    proposed, heard = (
        sum(word in favoured for word in side)
        for side in (found.proposed_in(passage), found.heard_in(passage))
    )
    lead = weights.lead_of_proposal(evidence)
    if proposed > heard and evidence.network > -_MAX_COST_OF_FAVOUR:
        return max(lead, 1)
    if heard > proposed and evidence.network < _MAX_COST_OF_FAVOUR:
        return min(lead, -1)
    return lead


def choose_words(found: Comparison, weights: Weights, favoured: Container[str]) -> list[Chosen]:
    """Their support has no margins yet."""
    chosen: list[Chosen] = []
    for passage in found.passages:
        heard = [found.heard[place] for place in passage.heard]
        proposed = [found.proposed[place] for place in passage.proposed]
        lead = 0 if passage.is_agreed else lead_of_proposal(found, passage, weights, favoured)
        if passage.is_agreed or lead > 0:
            confidence = min(word.confidence for word in heard) if passage.is_agreed else None
            for each in proposed:
                support = Support(confidence, each.chance, lead, 0)
                chosen.append(Chosen(each.text, tuple(each.spoken), support))
            continue
        marks = closing_marks(proposed[-1].text) if proposed else ""
        if chosen and not proposed and passage is found.passages[-1]:  # the sentence goes on
            marks = closing_marks(chosen[-1].text)
            chosen[-1].text = chosen[-1].text.removesuffix(marks)
        for text, word in zip(found.disputes[passage].written, heard, strict=True):
            chosen.append(Chosen(text, (word.text,), Support(word.confidence, None, -lead, 0)))
        if chosen and not closing_marks(chosen[-1].text):
            chosen[-1].text += marks
    _capitalise_sentences(chosen, found)
    return chosen


def _capitalise_sentences(chosen: Sequence[Chosen], found: Comparison) -> None:
    """Only where the decoder has not had its say, since a full stop may end an abbreviation."""
    starts_with_capital = not found.proposed or not found.proposed[0].text[:1].islower()
    for before, word in zip([None, *chosen], chosen, strict=False):
        is_first = ends_sentence(before.text) if before else starts_with_capital
        if is_first and (not before or word.support.proposed_chance is None):
            word.text = capitalised(word.text)


def place_in_time(
    chosen: Sequence[Chosen], found: Comparison, network: NetworkJudge, frame_seconds: float
) -> list[tuple[WrittenWord, Support]] | None:
    """With their whole support, and as yet no confidence. None if they do not fit the audio."""
    placed = network.align([each for word in chosen for each in word.spoken], found.scores)
    if not placed:
        return None
    timed, starts = [], placed.path.starts
    for word, end in zip(chosen, accumulate(len(each.spoken) for each in chosen), strict=True):
        first = end - len(word.spoken)
        frames = starts[placed.spans[first].start], starts[placed.spans[end - 1].stop]
        times = (frames[0] * frame_seconds, frames[1] * frame_seconds)
        support = word.support._replace(margin=float(min(placed.margins[first:end])))
        timed.append((WrittenWord(word.text, *times, spoken=word.spoken), support))
    return timed
