"""A decoding graph, laid out for the search, and small enough to store as it is."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import ChainlabError
from chainlab.kaldi.fst import ARC, Transducer

MAX_RANK = 255
DAMAGED = "the model's decoding graph, in graph/, is damaged; copy the model again"
FINAL = np.dtype([("state", "<u4"), ("cost", "<f4")])
PATH_ARC = np.dtype([("label", "<i4"), ("output", "<i4"), ("cost", "<f4")])


class Graph(NamedTuple):
    """Its arrays are read-only, and may be mapped from a file that nothing has checked."""

    start: int
    states: NDArray[Any]
    """A state's arcs run from its `first` to the next state's, so there is one state to spare.

    `loop` is the label of its self-loop, or 0. `rank` is the length of the longest path of epsilon
    arcs from it.
    """
    arcs: NDArray[Any]
    """First the self-loop of each label, which states share. Then each state's epsilon arcs, and
    its emitting ones from the cheapest up."""
    outputs: NDArray[np.uint32]
    """By arc. They are apart, since the search needs them only for the arcs that it has kept."""
    max_output: int
    finals: NDArray[Any]
    """In the order of their states."""
    pdfs: NDArray[np.uint32]
    """By input label."""

    @property
    def num_pdfs(self) -> int:
        return int(self.pdfs.max()) + 1

    def final_costs(self, states: NDArray[np.uint32]) -> NDArray[np.float32]:
        """Infinite for a state that is not final."""
        if not len(self.finals):
            return np.full(len(states), np.inf, np.float32)
        nearest = self.finals.take(self.finals["state"].searchsorted(states), mode="clip")
        return np.where(nearest["state"] == states, nearest["cost"], np.float32(np.inf))

    def path_arcs(self, numbers: NDArray[np.uint32]) -> NDArray[Any]:
        """The arcs of these numbers, of the type PATH_ARC."""
        own, outputs = self.arcs.take(numbers), self.outputs[numbers]
        if outputs.max(initial=0) > self.max_output:
            raise ChainlabError(DAMAGED)
        arcs = np.empty(len(numbers), PATH_ARC)
        arcs["label"], arcs["output"], arcs["cost"] = own["label"], outputs, own["cost"]
        return arcs


def record_types(num_labels: int) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """Those of a graph's states and arcs."""
    label = "<u2" if num_labels <= 2**16 else "<u4"
    return (
        np.dtype([("first", "<u4"), ("loop", label), ("rank", "u1")]),
        np.dtype([("label", label), ("cost", "<f4"), ("target", "<u4")]),
    )


def search_graph(fst: Transducer, pdfs: NDArray[np.integer]) -> Graph:
    """A ValueError says why `fst` cannot be searched."""
    if fst.arcs["label"].view(np.uint32).max(initial=0) >= len(pdfs):
        raise ValueError("has labels that the transition model lacks")
    sources, num_states = fst.sources, len(fst.final_costs)
    loops, shared = _shared_loops(fst.arcs, sources, len(pdfs))
    rest = np.delete(np.arange(len(sources), dtype=np.uint32), shared)
    rest = rest[_search_order(fst.arcs.take(rest), sources[rest])]
    states = np.zeros(num_states + 1, record_types(len(pdfs))[0])
    states["loop"][sources[shared]] = fst.arcs["label"][shared]
    states["first"] = len(loops) + fst.bounds - np.append(0, np.cumsum(states["loop"][:-1] > 0))
    del sources, shared
    arcs, outputs = _narrowed(np.concatenate([loops, fst.arcs.take(rest)]), len(pdfs))
    final_states = np.flatnonzero(fst.final_costs < np.inf)
    finals = np.empty(len(final_states), FINAL)
    finals["state"], finals["cost"] = final_states, fst.final_costs[final_states]
    unsigned = pdfs.astype(np.uint32)
    return _ranked(Graph(fst.start, states, arcs, outputs, int(outputs.max()), finals, unsigned))


def with_arcs(graph: Graph, sources: NDArray[np.integer], added: NDArray[Any]) -> Graph:
    """A copy with more arcs, of the type ARC. They may use new states; old ones gain only epsilons.

    A ValueError says why the result cannot be searched.
    """
    _check_whole(graph)
    order = _search_order(added, sources)
    sources, (arcs, outputs) = sources[order], _narrowed(added[order], len(graph.pdfs))
    num_states = max(len(graph.states) - 1, sources.max() + 1, added["target"].max() + 1)
    states = np.zeros(num_states + 1, graph.states.dtype)
    states["first"], states[: len(graph.states)] = len(graph.arcs), graph.states
    places = states["first"][sources].astype(np.int64)
    states["first"][1:] += np.bincount(sources, minlength=num_states).cumsum(dtype=np.uint32)
    plain = f"V{arcs.itemsize}"  # NumPy moves plain bytes several times faster than records
    return _ranked(
        graph._replace(
            states=states,
            arcs=np.insert(graph.arcs.view(plain), places, arcs.view(plain)).view(arcs.dtype),
            outputs=np.insert(graph.outputs, places, outputs),
            max_output=max(graph.max_output, int(outputs.max())),
        )
    )


def as_transducer(graph: Graph) -> Transducer:
    """The same graph with its self-loops written out."""
    _check_whole(graph)
    firsts, loops = graph.states["first"].astype(np.int64), graph.states["loop"][:-1]
    looping = np.flatnonzero(loops)
    bounds = firsts - firsts[0] + np.append(0, np.cumsum(loops > 0))
    numbers = np.arange(firsts[0], len(graph.arcs), dtype=np.uint32)
    numbers = np.insert(numbers, firsts[looping] - firsts[0], loops[looping])
    arcs = np.empty(len(numbers), ARC)
    arcs[list(PATH_ARC.names or ())] = graph.path_arcs(numbers)
    arcs["target"] = graph.arcs["target"][numbers]
    arcs["target"][bounds[looping]] = looping
    final_costs = graph.final_costs(np.arange(len(loops), dtype=np.uint32))
    return Transducer(graph.start, final_costs, bounds, arcs)


def _check_whole(graph: Graph) -> None:
    """For work on all of the graph. The search makes the same checks as it goes."""
    firsts, arcs = graph.states["first"], graph.arcs
    if (
        (firsts[1:] < firsts[:-1]).any()
        or arcs["target"].max() >= len(firsts) - 1
        or max(arcs["label"].max(), graph.states["loop"].max()) >= len(graph.pdfs)
    ):
        raise ChainlabError(DAMAGED)


def _shared_loops(
    arcs: NDArray[Any], sources: NDArray[np.int32], num_labels: int
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """A self-loop for each label, and the numbers of the arcs for which these can stand."""
    found = np.flatnonzero(
        (arcs["target"] == sources) & (arcs["label"] > 0) & (arcs["output"] == 0)
    )
    labels, costs = arcs["label"][found], arcs["cost"][found]
    loops = np.zeros(num_labels, ARC)
    loops["label"], loops["cost"][labels] = np.arange(num_labels), costs
    found = found[loops["cost"][labels] == costs]
    return loops, found[np.diff(sources[found], prepend=-1) > 0]  # a state has room for one


def _search_order(arcs: NDArray[Any], sources: NDArray[np.integer]) -> NDArray[np.intp]:
    bits = np.where(arcs["label"] > 0, arcs["cost"], np.float32(-np.inf)).view(np.int32)
    rising = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)  # as integers, in the floats' order
    return np.argsort((sources.astype(np.int64) << 32) + rising, kind="stable")


def _narrowed(arcs: NDArray[Any], num_labels: int) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    narrow = arcs[["label", "cost", "target"]].astype(record_types(num_labels)[1])
    return narrow, arcs["output"].astype(np.uint32)


def _ranked(graph: Graph) -> Graph:
    """Set the ranks, and make the arrays read-only, so that kernels take them for mapped ones."""
    shared = len(graph.pdfs)
    epsilons = shared + np.flatnonzero(graph.arcs["label"][shared:] == 0)
    sources = graph.states["first"].searchsorted(epsilons.astype(np.uint32), "right") - 1
    targets, ranks = graph.arcs["target"][epsilons], np.zeros(len(graph.states), np.uint8)
    rank = 0
    while len(sources):
        if (rank := rank + 1) > MAX_RANK:
            raise ValueError("has a cycle of epsilon arcs")
        ranks[sources] = rank
        goes_on = ranks[targets] == rank
        sources, targets = sources[goes_on], targets[goes_on]
    graph.states["rank"] = ranks
    for array in (graph.states, graph.arcs, graph.outputs, graph.finals, graph.pdfs):
        array.flags.writeable = False
    return graph
