"""An n-gram model as the grammar transducer G, with no ARPA text in between."""

import numpy as np

from chainlab.kaldi.fst import ARC, Transducer
from chainlab.lang.ngram.model import NgramModel


def grammar_fst(model: NgramModel, start: int, end: int, backoff: int) -> Transducer:
    """`start`, `end` and `backoff` are the numbers of <s>, </s> and #0.

    State 0 has no history. Each n-gram that a longer one continues has a state too. Any other
    n-gram leads to the state of its suffix.
    """
    levels = model.trie.levels
    sources, arcs = [], []
    shorter, num_states = np.zeros(1, np.int32), 1
    for n, level in enumerate(levels):
        states = shorter[level.suffixes]
        histories = np.unique(levels[n + 1].histories) if n + 1 < len(levels) else level.words[:0]
        backoffs = np.zeros(len(histories), ARC)
        backoffs["label"], backoffs["target"] = backoff, states[histories]
        backoffs["cost"] = -np.log(model.backoffs[n][histories])
        states[histories] = np.arange(num_states, num_states := num_states + len(histories))
        rows = np.flatnonzero((model.probabilities[n] > 0) & (level.words != start))
        words = np.empty(len(rows), ARC)
        words["label"] = words["output"] = level.words[rows]
        words["cost"], words["target"] = -np.log(model.probabilities[n][rows]), states[rows]
        sources += [shorter[level.histories[rows]], states[histories]]
        arcs += [words, backoffs]
        if not n:
            first = int(states[start])
        shorter = states
    every_source, every_arc = np.concatenate(sources), np.concatenate(arcs)
    is_end, final_costs = every_arc["label"] == end, np.full(num_states, np.inf, np.float32)
    final_costs[every_source[is_end]] = every_arc["cost"][is_end]
    kept = np.flatnonzero(~is_end)
    kept = kept[every_arc["label"][kept].argsort(kind="stable")]  # Kaldi composes by label
    return Transducer.of(first, final_costs, every_source[kept], every_arc.take(kept))
