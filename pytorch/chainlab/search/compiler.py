"""Compiles a lexicon and a back-off grammar into the decoding graph of a left-biphone chain model.

The graph has the paths and costs that Kaldi's `compile-graph` gives, but is built directly, with
no composition or determinisation. Each step handles all states at once, as arrays.

1. Each state of the grammar gets a prefix tree of its words' pronunciations. The path to a node
   costs what all the words behind it do together, so the search learns early what it will pay. A
   word's label is on the first arc that only that word takes. A node is named by a hash of all
   that can follow it, so nodes that have the same future are one node.
2. A pause may follow each word, and the start. Backing off comes after that, as an epsilon arc.
3. Each node is split by the phone before it, and each phone becomes its two transitions. That
   phone also tells whether a word is under way, and so which subword units may follow.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.fst import ARC, Transducer
from chainlab.search.phone_graph import NO_PHONE, Hmms
from chainlab.search.word_spans import PhoneIds

_PAUSE_COST = math.log(2)
"""A pause is as likely as none, so every place that may have one costs this either way."""
_MAX_COPIED_ARCS = 2
"""A place with so few arcs is copied for each way into it, which saves the search an epsilon."""

_Indices = NDArray[Any]
_Hashes = NDArray[np.uint64]


def compile_graph(
    grammar: Transducer,
    lexicon: Sequence[tuple[int, PhoneIds]],
    hmms: Hmms,
    places: Mapping[int, str] | None = None,
) -> Transducer:
    """`lexicon` has each word's label and phones. An arc of `grammar` with no output backs off.

    A lexicon with subword units needs the `places` of its phones, as `word_boundary.int` has them.
    """
    joints = _Joints.of(places or {}, int(hmms.transitions.phones.max()) + 1)
    if open_units := [label for label, way in lexicon if joints.is_open[way[-1]]]:
        arcs = grammar.arcs.copy()  # no pause can follow these, so going on costs them nothing
        arcs["cost"][np.isin(arcs["output"], open_units)] -= _PAUSE_COST
        grammar = grammar._replace(arcs=arcs)
    return _with_hmms(_phone_graph(grammar, _Lexicon.of(lexicon), hmms.pause), hmms, joints)


class _Joints(NamedTuple):
    """By phone: whether its word goes on after it, and whether that began before it."""

    is_open: NDArray[np.bool_]
    continues: NDArray[np.bool_]

    @classmethod
    def of(cls, places: Mapping[int, str], num_phones: int) -> "_Joints":
        names = [places.get(phone, "") for phone in range(num_phones)]
        return cls(np.isin(names, ("begin", "internal")), np.isin(names, ("internal", "end")))


class _Lexicon(NamedTuple):
    """Pronunciations, in the order of their phones."""

    words: _Indices
    starts: _Indices
    phones: _Indices
    """Each pronunciation's, from its start, and then NO_PHONE."""
    suffixes: _Hashes
    """For each place in `phones`, a hash of the rest of the pronunciation."""

    @classmethod
    def of(cls, entries: Sequence[tuple[int, PhoneIds]]) -> "_Lexicon":
        ways, words = zip(*sorted({(way, word) for word, way in entries}), strict=True)
        phones = np.fromiter(chain.from_iterable((*way, NO_PHONE) for way in ways), np.int32)
        places = np.flatnonzero(phones == NO_PHONE)
        starts, suffixes = np.append(0, places[:-1] + 1), np.zeros(len(phones), np.uint64)
        while len(places := places[phones[places - 1] != NO_PHONE] - 1):
            suffixes[places] = _hashed(suffixes[places + 1], phones[places])
        return cls(np.array(words), starts, phones, suffixes)


def _phone_graph(grammar: Transducer, lexicon: _Lexicon, pause: int) -> Transducer:
    """Phones are its labels. Of n grammar states, s is node s before a pause, and n + s after."""
    num_states, is_backoff = len(grammar.final_costs), grammar.arcs["output"] == 0
    states, backoffs = np.arange(num_states, dtype=np.int32), grammar.arcs[is_backoff]
    backoffs["label"], backoffs["target"] = NO_PHONE, backoffs["target"] + num_states
    parts = [(grammar.sources[is_backoff] + num_states, backoffs)]
    parts += _prefix_trees(grammar, lexicon, 2 * num_states)
    sources, arcs = (np.concatenate(each) for each in zip(*parts, strict=True))
    parts.clear()

    # Where nothing backs off to a state, going on without a pause needs no node of its own.
    is_shared = np.isin(states + num_states, backoffs["target"])
    is_copied = np.isin(sources, states[~is_shared] + num_states)
    unpaused = states[is_shared]
    sources = np.concatenate([sources, sources[is_copied] - num_states, unpaused, states])
    skips, pauses = _arcs(NO_PHONE, unpaused + num_states), _arcs(pause, states + num_states)
    after_words = np.concatenate([arcs[is_copied], skips, pauses])
    after_words["cost"] += _PAUSE_COST
    arcs = np.concatenate([arcs, after_words])
    final_costs = np.full(sources.max(initial=2 * num_states) + 1, np.inf, np.float32)
    final_costs[num_states : 2 * num_states] = grammar.final_costs
    final_costs[states[~is_shared]] = grammar.final_costs[~is_shared] + _PAUSE_COST
    return Transducer.of(grammar.start, final_costs, sources, arcs)


def _prefix_trees(
    grammar: Transducer, lexicon: _Lexicon, first_node: int
) -> Iterator[tuple[_Indices, NDArray[Any]]]:
    """The sources and arcs at each depth. New nodes are numbered from `first_node`.

    There is a row for each way of saying each arc of the grammar, with what is left of its
    phones, its label and its cost. Costs count from the cheapest row, which keeps equal ones equal.
    """
    by_word = lexicon.words.argsort()
    bounds = lexicon.words[by_word].searchsorted(grammar.arcs["output"] + np.arange(2)[:, None])
    said, ways = _ranges(*bounds)
    nodes, ways = grammar.sources[said] + len(grammar.final_costs), by_word[ways]
    order = np.argsort(nodes.astype(np.int64) * len(by_word) + ways)
    nodes, said, places = nodes[order], said[order], lexicon.starts[ways[order]]
    words, costs, ends = (grammar.arcs[field][said] for field in ("output", "cost", "target"))
    named, owed = _Names(first_node), np.zeros(len(nodes), np.float32)
    while len(nodes):
        phones, is_last = lexicon.phones[places], lexicon.phones[places + 1] == NO_PHONE
        # Rows that go on from one node with one phone are neighbours, and take one arc.
        is_first = is_last | np.roll(is_last, 1) | _changes(nodes) | _changes(phones)
        firsts, taken = np.flatnonzero(is_first), is_first.cumsum() - 1
        arcs = _arcs(phones[firsts], ends[firsts])
        arcs["cost"] = np.minimum.reduceat(costs, firsts)
        is_decided = np.minimum.reduceat(said, firsts) == np.maximum.reduceat(said, firsts)
        arcs["output"] = words[firsts] * is_decided
        places, costs, words = places + 1, costs - arcs["cost"][taken], words * ~is_decided[taken]
        futures = _hashed(lexicon.suffixes[places], words, costs.view(np.uint32), ends)
        inner, goes_on = np.flatnonzero(~is_last[firsts]), np.zeros(len(firsts), bool)
        arcs["target"][inner], goes_on[inner] = named(np.add.reduceat(futures, firsts)[inner])
        # The other rows lend their probability to the cheapest one, until their paths part.
        loans = np.log(np.add.reduceat(np.exp(-costs), firsts)) * ~is_decided
        arcs["cost"] += owed[firsts] - loans
        yield nodes[firsts], arcs
        rows = (arcs["target"][taken], said, places, words, costs, ends, loans[taken])
        kept = np.flatnonzero(goes_on[taken])
        nodes, said, places, words, costs, ends, owed = (each[kept] for each in rows)


class _Names:
    """Gives each distinct hash the next number."""

    def __init__(self, first: int) -> None:
        self._first, self._hashes = first, np.zeros(0, np.uint64)
        self._numbers = np.zeros(0, np.int32)

    def __call__(self, hashes: _Hashes) -> tuple[_Indices, NDArray[np.bool_]]:
        """Their numbers, and whether each is the first use of its number."""
        known = len(self._hashes)
        self._hashes, firsts, which = np.unique(
            np.concatenate([self._hashes, hashes]), return_index=True, return_inverse=True
        )
        is_new = firsts[which[known:]] == known + np.arange(len(hashes))
        numbers = np.append(self._numbers, self._first + known + is_new.cumsum() - 1)
        self._numbers = numbers[firsts]
        return self._numbers[which[known:]], is_new


def _with_hmms(graph: Transducer, hmms: Hmms, joints: _Joints) -> Transducer:
    """A place is a node with the phone before it, as one number.

    A phone's first frame leads to a state with the phone's self-loop. If that is the only way into
    the place at the phone's end, the state has the place's arcs. Otherwise an epsilon leads there.
    """
    transitions = hmms.transitions
    num_phones, num_ids = int(transitions.phones.max()) + 1, len(transitions.phones)
    places, is_open = _places(graph, num_phones)
    arcs, degrees, final_costs = _arcs_between(places, graph, hmms, joints)

    # A state is a place with the label that led there, which is 0 for the place itself.
    keys = arcs["target"] * np.int64(num_ids) + arcs["label"]
    loops = _distinct(keys[arcs["label"] > 0])
    ways_in = np.bincount(loops // num_ids, minlength=len(places))
    is_open |= (ways_in > 1) & (degrees > _MAX_COPIED_ARCS)
    states = np.sort(np.append(loops, np.flatnonzero(is_open) * num_ids))
    arcs["target"] = states.searchsorted(keys)
    start = states.searchsorted(places.searchsorted(graph.start * num_phones) * num_ids)
    owners, ids = (each.astype(np.int32) for each in np.divmod(states, num_ids))
    looping, detours = np.flatnonzero(ids), np.flatnonzero((ids > 0) & is_open[owners])
    epsilons = _arcs(0, states.searchsorted(owners[detours] * np.int64(num_ids)))
    del keys, loops, ways_in, states, places

    # Each state takes one arc too many from its place if it loops, and the loop replaces that.
    ends, sizes = degrees.cumsum()[owners], degrees[owners]
    sizes[detours] = 1
    sizes[looping] += 1
    bounds = np.append(0, sizes.cumsum())
    arcs = arcs.take(_ranges(ends - sizes, ends)[1], mode="clip")
    arcs[bounds[looping]] = _arcs(ids[looping] - 1, looping)
    arcs["cost"][bounds[looping]] = transitions.costs[ids[looping] - 1]
    arcs[bounds[detours] + 1] = epsilons
    final_costs = final_costs[owners]
    final_costs[detours] = np.inf
    return Transducer(int(start), final_costs, bounds, arcs)


def _arcs_between(
    places: _Indices, graph: Transducer, hmms: Hmms, joints: _Joints
) -> tuple[NDArray[Any], _Indices, NDArray[np.float32]]:
    """Each place's arcs in turn, how many those are, and its final cost.

    The arcs are labelled with their first frames, and their targets are places.
    """
    num_phones = len(joints.is_open)
    nodes, lefts = (each.astype(np.int32) for each in np.divmod(places, num_phones))
    final_costs = np.where(joints.is_open[lefts], np.float32(np.inf), graph.final_costs[nodes])
    sources, numbers = _ranges(graph.bounds[nodes], graph.bounds[nodes + 1])
    phones = graph.arcs["label"][numbers]
    fits = (phones == NO_PHONE) | (joints.is_open[lefts][sources] == joints.continues[phones])
    sources = sources[fits]
    arcs, lefts = graph.arcs.take(numbers[fits]), lefts[sources]
    is_phone = arcs["label"] != NO_PHONE
    reached = np.where(is_phone, arcs["label"], lefts) + arcs["target"] * np.int64(num_phones)
    arcs["target"] = places.searchsorted(reached)
    arcs["label"] = _first_frames(hmms, lefts, arcs["label"], num_phones)
    arcs["cost"] += hmms.transitions.costs[arcs["label"]] * is_phone
    return arcs, np.bincount(sources, minlength=len(places)), final_costs


def _places(graph: Transducer, num_phones: int) -> tuple[_Indices, NDArray[np.bool_]]:
    """Those that arcs lead to, sorted, and whether each is the start or follows an epsilon arc."""
    is_epsilon = graph.arcs["label"] == NO_PHONE
    sources, targets = graph.sources[is_epsilon], graph.arcs["target"][is_epsilon]
    entered = [np.array([graph.start * num_phones])]
    after_phones = (graph.arcs["target"] * np.int64(num_phones) + graph.arcs["label"])[~is_epsilon]
    latest = places = _distinct(np.append(after_phones, entered[0]))
    while len(latest):
        nodes, lefts = np.divmod(latest, num_phones)
        which, arcs = _ranges(sources.searchsorted(nodes), sources.searchsorted(nodes, "right"))
        entered.append(latest := _distinct(targets[arcs] * np.int64(num_phones) + lefts[which]))
    places = _distinct(np.concatenate([places, *entered]))
    is_open = np.zeros(len(places), bool)
    is_open[places.searchsorted(np.concatenate(entered))] = True
    return places, is_open


def _first_frames(hmms: Hmms, lefts: _Indices, phones: _Indices, num_phones: int) -> _Indices:
    """The transition-id with which each phone starts after its left one; 0 for NO_PHONE."""
    table = np.zeros((num_phones, num_phones), np.int32)
    table[lefts, phones] = phones != NO_PHONE
    for left, phone in np.argwhere(table).tolist():
        (table[left, phone],) = hmms.first_frames(left, phone)
    return np.asarray(table[lefts, phones])


def _arcs(labels: _Indices | int, targets: _Indices) -> NDArray[Any]:
    arcs = np.zeros(len(targets), ARC)
    arcs["label"], arcs["target"] = labels, targets
    return arcs


def _ranges(starts: _Indices, stops: _Indices) -> tuple[_Indices, _Indices]:
    """For each member of these ranges, the number of its range, and the member."""
    sizes = stops - starts
    owners = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    shifts = (stops - sizes.cumsum()).astype(np.int32)
    return owners, np.arange(len(owners), dtype=np.int32) + shifts[owners]


def _changes(values: _Indices) -> NDArray[np.bool_]:
    """Where a value is not the one before it."""
    return np.asarray(np.diff(values, prepend=-1) != 0)


def _distinct(values: _Indices) -> _Indices:
    """As `np.unique`, whose hash table is several times slower on millions of values."""
    values = np.sort(values)
    return np.asarray(values[_changes(values)])


def _hashed(hashes: _Hashes, *columns: _Indices) -> _Hashes:
    """Mix each column in, with SplitMix64's finaliser."""
    for column in columns:
        hashes = hashes + column.astype(np.uint64) + 0x9E3779B97F4A7C15
        hashes = (hashes ^ hashes >> 30) * 0xBF58476D1CE4E5B9
        hashes = (hashes ^ hashes >> 27) * 0x94D049BB133111EB
        hashes ^= hashes >> 31
    return hashes
