"""A grammar's rules as a graph of words, against the sentences that hassil itself lists."""

from collections import defaultdict

import pytest
from hassil.parse_expression import parse_sentence
from hassil.sample import sample_sentence
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab import ChainlabError
from chainlab.search.phrases import Phrases
from chainlab.search.word_graph import END, START, OtherNumber, Slot, WordGraph
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules


def graph_of(*lines, language="en"):
    return WordGraph(Phrases.of(lines, None), Normaliser(TextRules("lower", language=language)))


def sentences(graph):
    """Each one's slots, by its text."""
    leaving, found = defaultdict(list), {}
    for source, target, label in graph.arcs:
        leaving[source].append((target, label))
    paths = [(START, ())]
    while paths:
        node, labels = paths.pop()
        if node == END:
            text = " ".join(each for each in labels if isinstance(each, str))
            found[text] = [tuple(each) for each in labels if isinstance(each, Slot)]
        paths += ((to, (*labels, x)) for to, x in leaving[node] if not isinstance(x, OtherNumber))
    return found


def grown(parts):
    several = st.lists(parts, min_size=2, max_size=3)
    return st.one_of(
        several.map(" ".join),
        several.map(lambda each: f"({'|'.join(each)})"),
        parts.map(lambda each: f"[{each}]"),
    )


WORDS = ["go", "the lamp", "light[s]", "(un|re)do", "on[ top]", "(red;big)"]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.recursive(st.sampled_from(WORDS), grown, max_leaves=5))
def test_a_graph_has_the_sentences_of_its_template(template):
    listed = {" ".join(each.split()) for each in sample_sentence(parse_sentence(template))}
    assert sentences(graph_of(template)).keys() == listed - {""}


def test_lists_ranges_and_rules_fill_slots():
    lines = [
        "<dim> {room:where} to {10..110,50:level}",
        "{room} = Hall | Room 2",
        "<dim> = dim [the]",
    ]
    found = sentences(graph_of(*lines))
    assert len(found) == 2 * 2 * 6
    assert found["dim the room two to a hundred and ten"] == [("where", "Room 2"), ("level", 110)]


def test_a_large_range_shares_its_thousands():
    found = sentences(graph_of("{998..4001:n}"))
    assert {sum(value for _, value in slots) for slots in found.values()} == set(range(998, 4002))
    assert found["two thousand five"] == [("n", 2000), ("n", 5)]
    assert len(graph_of("{1..1000000:n}").arcs) < 20_000


def test_a_plain_line_is_not_a_template():
    assert sentences(graph_of("Pay $5 (now), please!", "yes; no")).keys() == {
        "pay five dollars now please",
        "yes no",
    }


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("turn (on|off the light", "no partner"),
        ("call {name}", r"define it on a line `\{name\} = one"),
        ("<loop>", "within itself"),
        ("{1..900000,7:n}", "too many numbers"),
        ("{1..9}th floor", "within one word"),
        ("lights on :2.5", "has a weight"),
        ("lights on /1e-20/", "has a weight"),
        ('["yes", "no"]', "JSON list"),
        ("public <command> = yes | no;", "JSGF"),
    ],
)
def test_a_bad_line_is_named(line, problem):
    with pytest.raises(ChainlabError, match=rf"grammar\[[12]\]: .*{problem}"):
        graph_of("yes", line, "<loop> = a <loop>")


def test_phrases_between_commas_are_named():
    with pytest.raises(ChainlabError, match=r"hotwords\[1\]: .*one on each line"):
        Phrases.of(None, ["Acme, Inc.", "Kaldi, Whisper, Hong Kong"])
    assert Phrases.of(["set {0..100,5:x} and {0..100,5:y}"], None) and Phrases.of(
        None, ["1,000,000"]
    )


def test_a_lists_values_are_plain():
    with pytest.raises(ChainlabError, match=r"grammar\[1\]: .*brackets in a list"):
        graph_of("to the {room}", "{room} = hall | (living|sitting) room")
