"""A lattice's best path at each point of Kaldi's grid of LM weights and insertion penalties."""

from itertools import product

from chainlab.scoring.grid import Point
from chainlab.search.lattice import Lattice
from chainlab.search.lattice_archive import STORED_SCALE

GRID = [Point(*each) for each in product(range(7, 18), (0.0, 0.5, 1.0))]


def best_labels(lattice: Lattice) -> list[list[int]]:
    """The numbers of the words, for each point of `GRID`."""
    weighed = (lattice.weighed(STORED_SCALE / weight, penalty) for weight, penalty in GRID)
    outputs = (each.best_path()["output"] for each in weighed)
    return [labels[labels > 0].tolist() for labels in outputs]
