import numpy as np
import pytest

from chainlab.search.lattice import LATTICE_ARC, Lattice
from chainlab.search.n_best import n_best


def all_paths(lattice, node=0, words=(), cost=0.0):
    yield words, cost + lattice.final_costs[node]
    for arc in lattice.arcs[lattice.arcs["source"] == node]:
        more = (int(arc["output"]),) * bool(arc["output"])
        yield from all_paths(lattice, arc["target"], words + more, cost + arc["cost"])


@pytest.mark.parametrize("seed", range(20))
def test_it_finds_what_listing_every_path_does(seed):
    draw, nodes = np.random.default_rng(seed), 7
    pairs = [(a, min(a + b, nodes - 1)) for a in range(nodes - 1) for b in draw.integers(1, 3, 3)]
    arcs = np.array([(*x, 1, draw.integers(3), draw.uniform(-1, 3), 0) for x in pairs], LATTICE_ARC)
    finals = np.array([np.inf] * (nodes - 2) + [2, 0.5], np.float32)
    lattice = Lattice(np.arange(nodes, dtype=np.int32), finals, arcs)
    best = dict(sorted(all_paths(lattice), key=lambda each: -each[1]))
    expected = sorted((x for x in best if best[x] <= min(best.values()) + 2), key=best.get)[:10]

    found = n_best(lattice, 10, 2)
    assert [tuple(x["output"][x["output"] > 0]) for x, _ in found] == expected
    assert [cost for _, cost in found] == pytest.approx([best[x] for x in expected], abs=1e-4)
    assert all(x["source"].tolist() == [0, *x["target"][:-1]] for x, _ in found)
