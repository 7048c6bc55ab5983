import itertools
import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from chainlab.errors import ChainlabError
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import write_symbols
from chainlab.lang.lm.unit_table import write_unit_lm
from chainlab.recognition.ctc.paths import collapse, greedy_search
from chainlab.search.lm_lookup import NgramLm
from chainlab.search.prefix_search import PrefixSearch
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
    write_unit_lm(folder / "lm.arpa", UNITS, folder / "lm")
    return table, folder / "lm"


def lm_score(table, units, *end):
    pairs = itertools.pairwise(["<s>", *(UNITS[unit] for unit in units), *end])
    return 10 ** sum(table[pair] for pair in pairs)


def exhaustive_search(output, table, lm_scale):
    totals = defaultdict(float)
    for path in itertools.product(range(len(UNITS)), repeat=len(output)):
        units = tuple(unit for unit, _ in itertools.groupby(path) if unit)
        totals[units] += math.exp(output[range(len(output)), path].sum())
    return list(max(totals, key=lambda x: totals[x] * lm_score(table, x, "</s>") ** lm_scale))


def textbook_search(output, table, lm_scale, beam_size):
    """Each prefix has the probabilities of ending in a blank and in a unit."""

    def best(beam, *end):
        return sorted(beam, key=lambda x: -sum(beam[x]) * lm_score(table, x, *end) ** lm_scale)

    beam = {(): (1, 0)}
    for frame in np.exp(output):
        new = defaultdict(lambda: [0, 0])
        for prefix, (blank, other) in beam.items():
            new[prefix][0] += (blank + other) * frame[0]
            for unit in range(1, len(UNITS)):
                repeats = prefix[-1:] == (unit,)
                new[prefix][1] += repeats * other * frame[unit]
                new[*prefix, unit][1] += (blank + other * (not repeats)) * frame[unit]
        beam = {prefix: new[prefix] for prefix in best(new)[:beam_size]}
    return list(best(beam, "</s>")[0])


def random_outputs(lengths):
    generator = np.random.default_rng(1)
    return [np.log(generator.dirichlet([1] * len(UNITS), frames)) for frames in lengths]


def units_of(path):
    return [emission.unit for emission in collapse(path)]


@pytest.mark.parametrize("lm_scale", [0, 0.7])
def test_beam_search_agrees_with_exhaustive_search(bigram, lm_scale):
    table, lm = bigram
    search, beats_greedy = PrefixSearch(2000, lm if lm_scale else None), 0
    for output in random_outputs([0, 1, 2, 3, 4, 5] * 12):
        found = units_of(search.best_path(output, lm_scale))
        assert found == exhaustive_search(output, table, lm_scale)
        beats_greedy += found != [emission.unit for emission in greedy_search(output)]
    assert beats_greedy > 5


@pytest.mark.parametrize(("beam_size", "lm_scale"), [(3, 0), (3, 0.7), (12, 0), (12, 0.3)])
def test_a_narrow_beam_keeps_the_best_prefixes_in_any_thread(bigram, beam_size, lm_scale):
    (table, lm), outputs = bigram, random_outputs([40] * 12)
    search = PrefixSearch(beam_size, lm)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda x: units_of(search.best_path(x, lm_scale)), outputs))
    assert found == [textbook_search(output, table, lm_scale, beam_size) for output in outputs]


def test_units_keep_the_frames_in_which_they_are_heard(bigram):
    path = [0, 0, 1, 1, 1, 0, 1, 3, 3, 0, 0, 2, 1, 1]
    output = np.log(np.eye(len(UNITS))[path] + 1e-3)
    assert PrefixSearch(8, bigram[1]).best_path(output, 0.5).tolist() == path


@pytest.mark.parametrize("score", [np.nan, -np.inf])
def test_an_output_that_is_no_probability_gives_no_units(bigram, score):
    assert not PrefixSearch(8, bigram[1]).best_path(np.full((5, 4), score), 0.5).any()


def lm_of(folder, *sections):
    lines = [x for n, each in enumerate(sections, 1) for x in (f"\\{n}-grams:", *each)]
    write_lines(folder / "arpa", ["\\data\\", *lines, "\\end\\"])
    write_unit_lm(folder / "arpa", UNITS, folder / "lm")
    return NgramLm(folder / "lm")


def test_an_arpa_model_backs_off_and_gives_a_lacking_unit_the_unknown_ones_cost(tmp_path):
    unigrams = ["-99 <s> -0.5", "-1 </s>", "-2 a -0.25", "-3 <space> -0.125", "-4 <unk>", "-1 z"]
    lm = lm_of(tmp_path, unigrams, ["-0.1 <s> a -1", "-0.2 z a"], ["-0.3 <s> a a"])
    costs = lm.costs([1, 1, 3, 2, lm.sentence_end], [lm.sentence_start])
    assert costs / math.log(10) == pytest.approx([0.1, 0.3, 3.25, 4.125, 1], abs=1e-3)


def test_an_arpa_model_that_lacks_a_history_is_refused(tmp_path):
    with pytest.raises(ChainlabError, match="arpa: has n-grams that continue 'a b'"):
        lm_of(tmp_path, ["-1 a", "-1 b"], ["-1 b a"], ["-1 a b a"])


def test_a_blank_keeps_repeats_apart():
    assert collapse([1, 1, 0, 1, 2, 2, 0]) == [(1, 0, 2), (1, 3, 4), (2, 4, 6)]
    assert collapse([]) == collapse([0, 0]) == []


def test_a_model_of_words_is_refused(tmp_path):
    write_lines(tmp_path / "lm", ["\\data\\", "ngram 1=1", "\\1-grams:", "-1 HELLO", "\\end\\"])
    write_symbols(tmp_path / "units.txt", UNITS)
    with pytest.raises(ChainlabError, match="count those, and not words"):
        copy_arpa(tmp_path / "lm", tmp_path)
