import itertools
import math
from collections import defaultdict

import numpy as np
import pytest

from chainlab.errors import ChainlabError
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import write_symbols
from chainlab.models.ctc.paths import collapse, greedy_search
from chainlab.recognition.ctc.search import BeamSearch
from chainlab.steps.prepare_units import copy_arpa

UNITS = ["<blank>", "a", "b", "<space>"]


@pytest.fixture(scope="module")
def bigram(tmp_path_factory):
    """A random model's decimal logarithms, and its file, first written with spaces and CRLF."""
    folder, generator = tmp_path_factory.mktemp("lm"), np.random.default_rng(0)
    words = UNITS[1:]
    table = {
        (before, after): math.log10(probability)
        for before in ["<s>", *words]
        for after, probability in zip([*words, "</s>"], generator.dirichlet([1] * 4), strict=True)
    }
    unigrams = [f"-1 {word} 0" for word in ("<s>", "</s>", *words)]
    bigrams = [f"{value} {before} {after}" for (before, after), value in table.items()]
    lines = ["\\data\\", "ngram 1=5", "ngram 2=16", "\\1-grams:", *unigrams, "\\2-grams:", *bigrams]
    write_lines(folder / "typed", (f"{line}\r" for line in [*lines, "\\end\\"]))
    write_symbols(folder / "units.txt", UNITS)
    copy_arpa(folder / "typed", folder)
    return table, folder / "lm.arpa"


def exhaustive_search(output, table, lm_scale):
    totals = defaultdict(float)
    for path in itertools.product(range(len(UNITS)), repeat=len(output)):
        units = tuple(unit for unit, _ in itertools.groupby(path) if unit)
        totals[units] += math.exp(output[range(len(output)), path].sum())

    def score(units):
        pairs = itertools.pairwise(["<s>", *(UNITS[unit] for unit in units), "</s>"])
        return totals[units] * 10 ** (lm_scale * sum(table[pair] for pair in pairs))

    return list(max(totals, key=score))


@pytest.mark.parametrize("lm_scale", [0, 0.7])
def test_beam_search_agrees_with_exhaustive_search(bigram, lm_scale, capfd):
    table, arpa = bigram
    search = BeamSearch(UNITS, 2000, arpa if lm_scale else None)
    generator, beats_greedy = np.random.default_rng(1), 0
    for frames in [1, 2, 3, 4, 5] * 12:
        output = np.log(generator.dirichlet([1] * len(UNITS), frames))
        found = [emission.unit for emission in search(output, lm_scale)]
        assert found == exhaustive_search(output, table, lm_scale)
        beats_greedy += found != [emission.unit for emission in greedy_search(output)]
    assert beats_greedy > 5 and not capfd.readouterr().err


def test_a_blank_keeps_repeats_apart():
    assert collapse([1, 1, 0, 1, 2, 2, 0]) == [(1, 0, 2), (1, 3, 4), (2, 4, 6)]
    assert collapse([]) == collapse([0, 0]) == []


def test_a_model_of_words_is_refused(tmp_path):
    write_lines(tmp_path / "lm", ["\\data\\", "ngram 1=1", "\\1-grams:", "-1 HELLO", "\\end\\"])
    write_symbols(tmp_path / "units.txt", UNITS)
    with pytest.raises(ChainlabError, match="count those, and not words"):
        copy_arpa(tmp_path / "lm", tmp_path)
