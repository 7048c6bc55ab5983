"""The graph's own LM as a bundle stores it, so that rescoring can take its costs out again.

It is the FST that Kaldi calls G, which need not be an n-gram model. Each state's arcs are sorted
by word, so a back-off, which has the word 0, comes first.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from chainlab.files.arrays import damaged, map_arrays, write_arrays
from chainlab.kaldi.fst import ARC, Transducer
from chainlab.lang.ngram.flat_trie import MIN_COST_BITS
from chainlab.lang.ngram.quantised import QuantisedColumn
from chainlab.lang.ngram.table import Costs
from chainlab.lang.ngram.trie import Indices


class FlatGrammar(NamedTuple):
    start: int
    no_history: int
    """The state that backing off from the start ends in."""
    final_costs: Costs
    bounds: Indices
    """State s has the arcs from `bounds[s]` up to `bounds[s + 1]`."""
    arcs: QuantisedColumn
    """Each one's word and cost."""
    targets: Indices


def write_flat_grammar(path: Path, fst: Transducer) -> None:
    """Only the output labels are kept."""
    arcs = fst.arcs.take(np.lexsort((fst.arcs["output"], fst.sources)))
    state, passed = fst.start, set()
    while state not in passed:
        passed.add(state)
        first = arcs[fst.bounds[state] : fst.bounds[state + 1]][:1]
        state = int(first["target"][0]) if 0 in first["output"] else state
    column = QuantisedColumn.pack(arcs["output"], arcs["cost"], MIN_COST_BITS, np.ceil)
    states = (np.array([fst.start, state]), fst.final_costs, fst.bounds.astype(np.int32))
    write_arrays(path, [*states, *column[:2], arcs["target"]])


def map_flat_grammar(path: Path) -> FlatGrammar:
    """Only types and sizes are checked here. A search checks each index that it follows."""
    try:
        header, final_costs, bounds, arcs, codebook, targets = map_arrays(path)
        start, no_history = map(int, header.astype(np.int32, casting="same_kind"))
        column = QuantisedColumn.checked(arcs, codebook)
    except (ValueError, TypeError):
        raise damaged(path) from None
    has_types = final_costs.dtype == np.float32 and bounds.dtype == targets.dtype == np.int32
    fits = 0 <= start < len(final_costs) == len(bounds) - 1 and len(arcs) == len(targets)
    if not (has_types and fits):
        raise damaged(path)
    return FlatGrammar(start, no_history, final_costs, bounds, column, targets)


def read_grammar(path: Path) -> Transducer:
    """The whole of a flat grammar, as an acceptor."""
    flat = map_flat_grammar(path)
    bounds, words = flat.bounds.astype(np.int64), flat.arcs.keys
    is_ordered = bounds[0] == 0 and bounds[-1] == len(words) and np.diff(bounds).min() >= 0
    if not is_ordered or flat.targets.view(np.uint32).max(initial=0) >= len(flat.final_costs):
        raise damaged(path)
    arcs = np.rec.fromarrays([words, words, flat.arcs.costs, flat.targets], ARC)
    return Transducer(flat.start, flat.final_costs, bounds, arcs.view(ARC, np.ndarray))
