"""Rescoring with a graph LM that is no n-gram model, or that is damaged."""

import numpy as np
import pytest

from chainlab.errors import InputError
from chainlab.files.arrays import map_arrays, write_arrays
from chainlab.kaldi.fst import ARC, Transducer
from chainlab.lang.lm.bundled import GRAPH_LM, RESCORING_LM, write_language_models
from chainlab.lang.ngram.flat_grammar import read_grammar
from chainlab.lang.ngram.table import NgramTable, Rows
from chainlab.search.lattice import LATTICE_ARC, Lattice
from chainlab.search.rescoring import Rescorer

START, END = 4, 5


@pytest.fixture
def bundle(tmp_path):
    """In the graph, the words 2 and 1 lead to states whose epsilons form a cycle."""
    arcs = [(2, 2, 0.5, 1), (1, 1, 0.25, 2), (0, 0, 1, 2), (0, 0, 1, 1), (1, 1, 2, 2)]
    finals = np.array([np.inf, np.inf, 0.125], "f")
    grammar = Transducer(0, finals, np.array([0, 2, 3, 5]), np.array(arcs, ARC))
    unigrams = Rows.of_unigrams(np.array([np.inf, 10, 20, 30, 99, 40], "f"), np.zeros(6, "f"))
    write_language_models(tmp_path, grammar, NgramTable([unigrams], START, END))
    return tmp_path


def change_of_cost(bundle, words):
    arcs = np.array([(n, n + 1, 2, word, 0, 0) for n, word in enumerate(words)], LATTICE_ARC)
    finals = np.array([*[np.inf] * len(words), 0], np.float32)
    lattice = Lattice(np.arange(len(finals), dtype=np.int32), finals, arcs)
    return Rescorer(bundle / GRAPH_LM, bundle / RESCORING_LM)(lattice, 999).remaining_costs()[0][0]


def test_the_costs_of_any_grammar_are_replaced(bundle):
    assert change_of_cost(bundle, [2, 1]) == (20 + 10 + 40) - (0.5 + 1 + 2 + 0.125)


def test_a_word_that_no_state_of_a_cycle_has_keeps_its_cost(bundle):
    assert change_of_cost(bundle, [1, 3]) == 10 - 0.25


@pytest.mark.parametrize("array", [2, 5], ids=["bounds", "targets"])
@pytest.mark.parametrize("index", [-7, 2**30])
def test_an_index_that_leads_outside_the_grammar_is_named(bundle, array, index):
    arrays = map_arrays(bundle / GRAPH_LM)
    arrays[array] = np.full_like(arrays[array], index)
    write_arrays(bundle / GRAPH_LM, arrays)
    with pytest.raises(InputError, match="lm: is damaged"):
        change_of_cost(bundle, [2, 1])
    with pytest.raises(InputError, match=r"graph\.lm: is damaged"):
        read_grammar(bundle / GRAPH_LM)
