"""The kernels of the beam search.

A token is a state of the graph that is reached after some number of frames, and a link is an arc
between two tokens. Each frame passes the last frame's tokens along their emitting arcs, and then
the new ones along epsilon arcs, from the highest rank down. So a token is passed on once, when its
cost is settled, and every link into it is stored before any link out of it. One sweep over the
links then does whatever a lattice needs.

The graph may come unchecked from a file, so each number in it is checked where it is used.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import ChainlabError
from chainlab.kernels.compilation import inlined, kernel, subroutine
from chainlab.search.graph import DAMAGED, Graph
from chainlab.search.prefetching import prefetch

TOKEN = np.dtype([("state", "<u4"), ("cost", "<f4"), ("best_link", "<i4"), ("frame", "<i4")])
LINK = np.dtype([("source", "<u4"), ("target", "<u4"), ("arc", "<u4"), ("cost", "<f4")])
USED = np.dtype([("tokens", "<i8"), ("links", "<i8"), ("frontier", "<i8")])
NONE = -1

_MIN_ACTIVE = 200
_BEAM_MARGIN = 0.5
_BISECTIONS = 12
_MAX_COST = 1e30
_GOLDEN_RATIO = 2654435769  # of 2³², which scatters neighbouring states


class Beams(NamedTuple):
    beam: float
    lattice_beam: float
    max_active: int


class Trellis(NamedTuple):
    tokens: NDArray[Any]
    links: NDArray[Any]
    used: NDArray[Any]
    """One record: how much of each is in use, and the first token of the latest frame."""
    slots: NDArray[np.int32]
    """A hash table of the latest frame's tokens by state. An older token is an empty slot."""
    queues: NDArray[np.int32]
    """By rank, a token that waits to be passed along epsilon arcs."""
    next_in_queue: NDArray[np.int32]
    """By place in the frame. Its length is the most tokens that a frame has room for."""


@kernel
def advance(graph: Graph, beams: Beams, trellis: Trellis, scores: Any, peaks: Any) -> int:
    """Return how many frames there was room for; NONE if not even for the graph's start.

    `peaks` has each frame's highest score.
    """
    used = trellis.used[0]
    first = 0 if used.tokens else NONE
    for frame in range(first, len(scores)):
        before = used.tokens, used.links, used.frontier
        if frame == NONE:
            start = trellis.tokens[0]
            start.state, start.cost, start.best_link, start.frame = graph.start, 0, NONE, 0
            used.tokens, cutoff = 1, np.float32(np.inf)
        else:
            cutoff = _pass_emitting(graph, beams, trellis, scores[frame], peaks[frame])
        if np.isnan(cutoff) or not _pass_epsilons(graph, beams, trellis, cutoff):
            used.tokens, used.links, used.frontier = before
            return frame
    return len(scores)


@subroutine
def _pass_emitting(
    graph: Graph, beams: Beams, trellis: Trellis, scores: Any, peak: Any
) -> np.float32:
    """Return the new frame's cutoff, or NaN for lack of room."""
    tokens, used = trellis.tokens, trellis.used[0]
    first, end = used.frontier, used.tokens
    used.frontier = end
    cutoff = np.float32(np.inf)
    if first == end:
        return cutoff
    best, kept, beam = _survivors(tokens, first, end, beams)
    # Counting from the best token keeps costs small, and so exact, however long the utterance.
    origin = tokens[best].cost
    for turn in range(first, end):
        # The best token goes first, since it sets a close cutoff.
        source = best if turn == first else first if turn == best else turn
        state, cost, frame = tokens[source].state, tokens[source].cost, tokens[source].frame + 1
        if cost > kept:
            continue
        first_arc, end_arc = _arcs_of(graph, state)
        if not _has_room(trellis, end_arc - first_arc + 1):
            return np.float32(np.nan)
        loop = graph.states[state].loop
        if loop:
            step = -_score(graph, scores, loop) + graph.arcs[loop].cost - origin
            if cost + step < cutoff:
                cutoff = min(cutoff, cost + step + beam)
                _link(graph, beams, trellis, source, loop, state, step, frame)
        at_best = cost - origin - peak
        for number in range(first_arc, end_arc):
            arc = graph.arcs[number]
            if not arc.label:
                continue
            if at_best + arc.cost > cutoff:  # the rest cost even more
                break
            step = arc.cost - _score(graph, scores, arc.label) - origin
            if cost + step < cutoff:
                cutoff = min(cutoff, cost + step + beam)
                _link(graph, beams, trellis, source, number, arc.target, step, frame)
    return cutoff


@subroutine
def _pass_epsilons(graph: Graph, beams: Beams, trellis: Trellis, cutoff: np.float32) -> bool:
    """Return whether there was room."""
    tokens, used, queues = trellis.tokens, trellis.used[0], trellis.queues
    queued, rank = used.frontier, 0
    while True:
        for token in range(queued, used.tokens):
            state = graph.states[tokens[token].state]
            prefetch(graph.arcs, state.first)
            own = state.rank
            if own:
                trellis.next_in_queue[token - used.frontier] = queues[own]
                queues[own], rank = token, max(rank, own)
        queued = used.tokens
        while rank and queues[rank] == NONE:
            rank -= 1
        if not rank:
            return True
        source = queues[rank]
        queues[rank] = trellis.next_in_queue[source - used.frontier]
        cost, frame = tokens[source].cost, tokens[source].frame
        first_arc, end_arc = _arcs_of(graph, tokens[source].state)
        for number in range(first_arc, end_arc):
            arc = graph.arcs[number]
            if arc.label:
                break
            if cost + arc.cost < cutoff:
                if not _has_room(trellis, 1):
                    return False
                _link(graph, beams, trellis, source, number, arc.target, arc.cost, frame)
                if graph.states[arc.target].rank >= rank:
                    raise ChainlabError(DAMAGED)


@inlined
def _arcs_of(graph: Graph, state: Any) -> tuple[Any, Any]:
    """The numbers of its first arc, and of the one after its last."""
    first, end = graph.states[state].first, graph.states[np.uint32(state + 1)].first
    if not first <= end <= len(graph.arcs):
        raise ChainlabError(DAMAGED)
    return first, end


@inlined
def _score(graph: Graph, scores: Any, label: Any) -> Any:
    if label >= len(graph.pdfs):
        raise ChainlabError(DAMAGED)
    return scores[graph.pdfs[label]]


@subroutine
def _survivors(tokens: Any, first: int, end: int, beams: Beams) -> tuple[int, Any, Any]:
    """The best token, the highest cost that is passed on, and the beam for the next frame."""
    best, low, high = first, tokens[first].cost, tokens[first].cost
    for token in range(first, end):
        high = max(high, tokens[token].cost)
        if tokens[token].cost < low:
            best, low = token, tokens[token].cost
    if end - first <= _MIN_ACTIVE:
        return best, high, np.float32(np.inf)
    edge = low + np.float32(beams.beam)
    within = _count_up_to(tokens, first, end, edge)
    if _MIN_ACTIVE <= within <= beams.max_active:
        return best, edge, np.float32(beams.beam)
    is_crowded = within > beams.max_active
    wanted, below, above = (
        (beams.max_active, low, edge) if is_crowded else (_MIN_ACTIVE, edge, high)
    )
    for _ in range(_BISECTIONS):
        middle = np.float32((below + above) / 2)
        if _count_up_to(tokens, first, end, middle) > wanted:
            above = middle
        else:
            below = middle
    return best, above, np.float32(above - low + _BEAM_MARGIN)


@inlined
def _count_up_to(tokens: Any, first: int, end: int, cost: np.float32) -> int:
    count = 0
    for token in tokens[first:end]:
        count += token.cost <= cost
    return count


@inlined
def _has_room(trellis: Trellis, arcs: int) -> bool:
    used = trellis.used[0]
    most_tokens = min(len(trellis.tokens), used.frontier + len(trellis.next_in_queue))
    return bool(used.tokens + arcs <= most_tokens and used.links + arcs <= len(trellis.links))


@inlined
def _link(
    graph: Graph,
    beams: Beams,
    trellis: Trellis,
    source: int,
    arc: int,
    state: int,
    step: Any,
    frame: int,
) -> None:
    tokens, slots, used = trellis.tokens, trellis.slots, trellis.used[0]
    cost, mask = tokens[source].cost + step, len(slots) - 1
    if state >= len(graph.states) - 1 or not abs(cost) < _MAX_COST:
        raise ChainlabError(DAMAGED)
    slot = (np.int64(np.uint32(state * _GOLDEN_RATIO)) * len(slots)) >> 32
    while slots[slot] >= used.frontier and tokens[slots[slot]].state != state:
        slot = (slot + 1) & mask
    if slots[slot] < used.frontier:
        slots[slot] = used.tokens
        used.tokens += 1
        prefetch(graph.states, state)
        target = tokens[slots[slot]]
        target.state, target.cost, target.best_link, target.frame = state, cost, used.links, frame
    else:
        target = tokens[slots[slot]]
        if cost < target.cost:
            target.cost, target.best_link = cost, used.links
        elif cost > target.cost + beams.lattice_beam:
            return
    link = trellis.links[used.links]
    link.source, link.target, link.arc, link.cost = source, slots[slot], arc, step
    used.links += 1


@kernel
def prune(trellis: Trellis, beam: float, excess: Any, numbers: Any) -> None:
    """Drop what lies on no path within `beam` of the best, and close the gaps.

    `excess` says how far the best path through each token is behind. The caller sets it for the
    latest frame, and to infinity before that. `numbers` is scratch.
    """
    tokens, links, used = trellis.tokens, trellis.links, trellis.used[0]
    for number in range(used.links - 1, -1, -1):
        link = links[number]
        behind = excess[link.target]
        if behind <= beam:
            behind += (tokens[link.source].cost + link.cost) - tokens[link.target].cost
        if behind <= beam:
            excess[link.source] = min(excess[link.source], behind)
        else:
            link.cost = np.inf
    kept = frontier = 0
    for token in range(used.tokens):
        if excess[token] <= beam:
            tokens[kept], numbers[token] = tokens[token], kept
            kept += 1
            frontier += token < used.frontier
    used.tokens, used.frontier, kept = kept, frontier, 0
    for number in range(used.links):
        link = links[number]
        if link.cost < np.inf:
            link.source, link.target = numbers[link.source], numbers[link.target]
            if tokens[link.target].best_link == number:
                tokens[link.target].best_link = kept
            links[kept] = link
            kept += 1
    used.links = kept


@kernel
def trace_back(trellis: Trellis, token: int, arcs: Any) -> int:
    """Fill `arcs` from its end with those of the best path to `token`; return where they start."""
    start = len(arcs)
    while trellis.tokens[token].best_link != NONE:
        link = trellis.links[trellis.tokens[token].best_link]
        start -= 1
        arcs[start], token = link.arc, link.source
    return start
