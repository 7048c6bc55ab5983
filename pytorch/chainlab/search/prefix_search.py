"""Prefix beam search in a CTC network's output (Hannun and others, 2014).

A prefix is a sequence of units. Its probability is the sum over the paths that collapse to it, kept
in two parts: those that end in a blank, and those that end in its last unit. At each frame a prefix
stays or grows by a unit, and the best are kept. Scores are log probabilities.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kernels.compilation import inlined, kernel, subroutine
from chainlab.lang.ngram.flat_trie import FlatTrie, map_flat_trie
from chainlab.search.lm_lookup import NO_HISTORY, naming_damage, ngram_cost

_BLANK, _UNIT = 0, 1  # how a path ends; the blank is also unit 0
_NONE = -1
_HASH_FACTOR = 0x5851F42D4C957F2D

_PREFIX = np.dtype(
    [
        ("hash", "<i8"),
        ("parent_hash", "<i8"),
        ("blank", "<f8"),
        ("unit", "<f8"),
        ("total", "<f8"),
        ("lm", "<f8"),
        ("last", "<i4"),
        # A list of the prefixes in the beam that are this one and one more unit.
        ("child", "<i4"),
        ("sibling", "<i4"),
        # For each ending, its likeliest source a frame earlier: twice the rank, plus the ending.
        ("blank_source", "<i4"),
        ("unit_source", "<i4"),
    ],
    align=True,
)
_CHOICE = np.dtype([("score", "<f8"), ("rank", "<i4"), ("unit", "<i4")])


class _Space(NamedTuple):
    beam: NDArray[Any]
    """Best first."""
    stayed: NDArray[Any]
    """The same prefixes a frame later."""
    lm_states: NDArray[np.int64]
    """[2, beam size, order], for even and odd frames."""
    units: NDArray[Any]
    """The frame's best units."""
    choices: NDArray[Any]
    """The next beam: the rank of a prefix in this one, and the unit it grows by, or a blank."""
    trace: NDArray[np.int32]
    """[frames, 2 * beam size, 2]: for each ending of each prefix, its unit and its source."""


class PrefixSearch:
    """Threads may share it. `lm` is a flat trie whose words are the units."""

    def __init__(self, beam_size: int, lm: Path | None = None) -> None:
        self._beam_size, self._path = beam_size, lm or Path()
        self._lm = map_flat_trie(lm) if lm else None

    def best_path(self, output: NDArray[np.floating], lm_scale: float) -> NDArray[np.int32]:
        """A unit or a blank for each row of `output`, which collapse to the best prefix."""
        (frames, units), size = output.shape, self._beam_size
        space = _Space(
            np.zeros(size, _PREFIX),
            np.zeros(size, _PREFIX),
            np.full((2, size, self._lm.order if self._lm else 0), NO_HISTORY, np.int64),
            np.zeros(min(size, units), _CHOICE),
            np.zeros(size, _CHOICE),
            np.empty((frames, 2 * size, 2), np.int32),
        )
        scores, path = np.ascontiguousarray(output, np.float32), np.zeros(frames, np.int32)
        with naming_damage(self._path):
            _search(scores, self._lm, float(lm_scale), space, path)
        return path


@kernel
def _search(output: Any, lm: FlatTrie | None, scale: float, space: _Space, path: Any) -> None:
    beam, states, count = space.beam, space.lm_states, 1
    beam[0].unit, beam[0].parent_hash = -np.inf, _NONE
    if lm is not None:
        _lm_score(lm, scale, states[1, 0], lm.start, states[0, 0])
    for frame, scores in enumerate(output):
        before, after = states[frame % 2], states[1 - frame % 2]
        _stay(beam[:count], scores, space.stayed)
        count = _choose(space, count, scores, lm, scale, before, after[0])
        if not count:  # every score is NaN or minus infinity
            return
        _advance(space, count, lm, scale, before, after, space.trace[frame])

    best, source, now = -np.inf, 0, len(output) % 2
    for rank, prefix in enumerate(beam[:count]):
        score = prefix.total + prefix.lm
        if lm is not None:
            score += _lm_score(lm, scale, states[now, rank], lm.end, states[1 - now, 0])
        if score > best:
            best, source = score, _continued(prefix, rank, _NONE)[1]
    for frame in range(len(output) - 1, -1, -1):
        path[frame], source = space.trace[frame, source, 0], space.trace[frame, source, 1]


@subroutine
def _stay(beam: Any, scores: Any, stayed: Any) -> None:
    """Score the beam's own prefixes after a frame, in which their parents may grow into them."""
    for rank, prefix in enumerate(beam):
        stayed[rank] = prefix
        stayed[rank].child = _NONE
    for rank, prefix in enumerate(beam):
        new = stayed[rank]
        new.blank, new.blank_source = _continued(prefix, rank, _NONE)
        new.unit_source = 2 * rank + _UNIT
        for parent in range(len(beam)):
            if beam[parent].hash == prefix.parent_hash:
                grown, source = _continued(beam[parent], parent, prefix.last)
                new.unit_source = source if grown > new.unit else new.unit_source
                new.unit = np.logaddexp(new.unit, grown)
                new.sibling, stayed[parent].child = stayed[parent].child, rank
                break
        new.blank, new.unit = new.blank + scores[_BLANK], new.unit + scores[prefix.last]
        new.total = np.logaddexp(new.blank, new.unit)


@subroutine
def _choose(
    space: _Space, count: int, scores: Any, lm: Any, scale: float, states: Any, spare_state: Any
) -> int:
    """Fill `space.choices`, and return how many there are."""
    stayed, choices, num_choices, num_units = space.stayed, space.choices, 0, 0
    for rank in range(count):
        score = stayed[rank].total + stayed[rank].lm
        num_choices = _offer(choices, num_choices, score, rank, _BLANK)
    for unit in range(1, len(scores)):
        num_units = _offer(space.units, num_units, np.float64(scores[unit]), 0, unit)
    for rank, prefix in enumerate(space.beam[:count]):
        for each in space.units[:num_units]:
            # The LM can only lower a score, so most need not be looked up.
            if prefix.total + prefix.lm + each.score <= _floor(choices, num_choices):
                break
            child = stayed[rank].child
            while child != _NONE and stayed[child].last != each.unit:
                child = stayed[child].sibling
            if child == _NONE:
                score = _continued(prefix, rank, each.unit)[0] + prefix.lm + each.score
                score += _lm_score(lm, scale, states[rank], each.unit, spare_state)
                num_choices = _offer(choices, num_choices, score, rank, each.unit)
    return num_choices


@subroutine
def _advance(
    space: _Space, count: int, lm: Any, scale: float, before: Any, after: Any, trace: Any
) -> None:
    """Make the choices the new beam."""
    beam, stayed = space.beam, space.stayed
    for rank, choice in enumerate(space.choices[:count]):
        new, old, unit = beam[rank], stayed[choice.rank], choice.unit
        beam[rank] = old
        if unit == _BLANK:
            for length in range(after.shape[1]):
                after[rank, length] = before[choice.rank, length]
        else:
            new.lm += _lm_score(lm, scale, before[choice.rank], unit, after[rank])
            new.blank, new.unit, new.total = -np.inf, choice.score - new.lm, choice.score - new.lm
            # After the same unit only a blank will do. Any other follows as a blank would.
            new.unit_source = 2 * choice.rank + _BLANK if unit == old.last else old.blank_source
            mixed = (old.hash + unit) * _HASH_FACTOR
            new.hash, new.parent_hash, new.last = mixed ^ (mixed >> 32 & 0xFFFFFFFF), old.hash, unit
        trace[2 * rank + _BLANK, 0], trace[2 * rank + _BLANK, 1] = _BLANK, new.blank_source
        trace[2 * rank + _UNIT, 0], trace[2 * rank + _UNIT, 1] = new.last, new.unit_source


@inlined
def _continued(prefix: Any, rank: int, unit: int) -> tuple[float, int]:
    """The score of the paths of `prefix` that a new `unit` can follow, and the best source."""
    if unit == prefix.last:
        return prefix.blank, 2 * rank + _BLANK
    return prefix.total, 2 * rank + (_UNIT if prefix.unit > prefix.blank else _BLANK)


@inlined
def _lm_score(lm: FlatTrie | None, scale: float, before: Any, unit: int, after: Any) -> float:
    if lm is None:
        return 0.0
    return -scale * ngram_cost(lm, before, np.int64(unit), after) if scale else 0.0


@inlined
def _floor(choices: Any, count: int) -> float:
    """The score that a choice must beat to be kept."""
    return choices[count - 1].score if count == len(choices) else -np.inf


@inlined
def _offer(choices: Any, count: int, score: float, rank: int, unit: int) -> int:
    """Insert it among the `count` best so far, which are sorted. Returns their new number."""
    if not score > _floor(choices, count):
        return count
    place = min(count, len(choices) - 1)
    while place and choices[place - 1].score < score:
        choices[place] = choices[place - 1]
        place -= 1
    choices[place].score, choices[place].rank, choices[place].unit = score, rank, unit
    return min(count + 1, len(choices))
