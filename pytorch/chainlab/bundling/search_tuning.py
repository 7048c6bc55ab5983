"""Chooses on dev the network's precision and the beams: the quickest that are as accurate."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.manifest import Bundle
from chainlab.kaldi.tables import read_table
from chainlab.networks.session import NETWORK
from chainlab.recognition.chain.decoder import LmDecoder
from chainlab.scoring.error_rate import count_errors
from chainlab.scoring.grid import VIEWS, best_point
from chainlab.scoring.lattice_grid import GRID, best_labels
from chainlab.search.beam_search import BeamSearch
from chainlab.search.decoding_graph import is_rescored
from chainlab.search.lattice import Lattice
from chainlab.search.token_passing import Beams
from chainlab.tasks.chain.stored_features import stored_utterances

INT8_NETWORK = f"int8/{NETWORK}"
"""Where a draft has its network in int8, until the choice is made."""

_LADDER = (Beams(15, 8, 7000), Beams(13, 7, 3500), Beams(12, 6, 2000), Beams(10, 5, 1000))
MAX_COST_OF_INT8, _MAX_COST_OF_NARROWING = 0.2, 0.1  # in points of the error rate
_MIN_WORDS_TO_NARROW = 1000  # with fewer, one error is more than that

Counts = dict[str, NDArray[np.int64]]
"""By trial, the errors at each point of the grid. `length` is that of the references."""


class Trial(NamedTuple):
    is_int8: bool
    beams: Beams

    def __str__(self) -> str:
        return " ".join(map(str, (self.is_int8, *self.beams)))


def beam_ladder(fixed: Mapping[str, Any], words: int) -> list[Beams]:
    """The beams to try on a dev set of so many words, widest first. All have what is `fixed`."""
    rungs = _LADDER if words >= _MIN_WORDS_TO_NARROW else _LADDER[:1]
    return [*dict.fromkeys(each._replace(**fixed) for each in rungs)]


def count_trial_errors(draft: Bundle, data: Path, ladder: Sequence[Beams], metric: str) -> Counts:
    """Search `data` in each way that is to be compared."""
    decoder, view, trials = LmDecoder(draft), VIEWS[metric], _trials(draft, ladder)
    unknown = read_table(draft.file("lang/oov.txt"))
    networks = {
        is_int8: Acoustics(draft, "cpu", INT8_NETWORK if is_int8 else NETWORK)
        for is_int8 in {each.is_int8 for each in trials}
    }
    counts: Counts = {}

    def add(name: object, amount: Any) -> None:
        counts[str(name)] = counts.get(str(name), 0) + np.asarray(amount)

    @cache  # most points and trials agree
    def errors(said: tuple[str, ...], labels: tuple[int, ...]) -> int:
        heard = decoder.words_of(labels)
        return count_errors(view({"": said}), view({"": heard})).errors

    def grid_errors(said: tuple[str, ...], lattice: Lattice) -> list[int]:
        return [errors(said, tuple(labels)) for labels in best_labels(lattice)]

    for _, words, frames in stored_utterances(data):
        said = tuple(word for word in words if word not in unknown)
        scores = {is_int8: each.scores_of_frames(frames) for is_int8, each in networks.items()}
        add("length", len(view({"": said})[""]))
        for trial in trials:
            search = BeamSearch(decoder.graph, trial.beams)
            search.advance(scores[trial.is_int8])
            lattice = search.lattice()
            if trial == trials[0] and _runs_in_vosk(draft):
                add("first_pass", grid_errors(said, lattice))
            add(trial, grid_errors(said, decoder.rescored(lattice, trial.beams)))
    return counts


def choose_search(draft: Bundle, ladder: Sequence[Beams], jobs: Iterable[Counts]) -> dict[str, Any]:
    """The manifest's entries for the precision and the beams, from each job's counts."""
    jobs = list(jobs)
    counts = {name: np.sum([each[name] for each in jobs], 0) for name in jobs[0]}
    trials = _trials(draft, ladder)
    rates = {each: 100 * counts[str(each)].min() / max(1, counts["length"]) for each in trials}
    entries = _narrowest(
        ladder, {each.beams: rates[each] for each in trials[: len(ladder)]}
    )._asdict()
    if trials[0].is_int8:
        in_float = trials[-1]
        cost = rates[in_float._replace(is_int8=True)] - rates[in_float]
        entries["precision"] = "int8" if cost < MAX_COST_OF_INT8 else "fp32"
    if "first_pass" in counts:
        entries["first_pass"] = best_point(
            dict(zip(GRID, counts["first_pass"], strict=True))
        )._asdict()
    return entries


def _narrowest(ladder: Sequence[Beams], rates: Mapping[Beams, float]) -> Beams:
    """Once a rung costs too much, a narrower one that does not has only been lucky."""
    chosen, *others = ladder
    for beams in others:
        if rates[beams] >= rates[ladder[0]] + _MAX_COST_OF_NARROWING:
            break
        chosen = beams
    return chosen


def _trials(draft: Bundle, ladder: Sequence[Beams]) -> list[Trial]:
    """The ladder in int8, and a middle rung in float32; or if there is no int8, just the ladder."""
    has_int8 = draft.has(INT8_NETWORK)
    return [Trial(has_int8, each) for each in ladder] + [
        Trial(False, ladder[len(ladder) // 2])
    ] * has_int8


def _runs_in_vosk(draft: Bundle) -> bool:
    """Whether it can, without its rescoring LM. The LM weight must then be another."""
    return is_rescored(draft) and draft.has("mfcc.conf")
