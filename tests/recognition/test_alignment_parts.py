"""The parts of the aligner that need no model."""

import random
from itertools import pairwise

import numpy as np
import pytest

from chainlab.alignment.anchors import Heard, find_anchors
from chainlab.alignment.differences import chance_matches
from chainlab.alignment.edges import PAUSE, fit_to_spectra
from chainlab.alignment.gmm_edges import GmmEdges
from chainlab.alignment.result import Alignment, Passage
from chainlab.alignment.script import Script
from chainlab.corpora.custom.pieces import cut_into_pieces
from chainlab.kaldi.gmm import MonophoneGmm
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules
from chainlab.transcripts.words import Word


@pytest.mark.parametrize(("seed", "repeats"), [(0, 1), (1, 1), (2, 6), (3, 300)])
def test_anchors_rise_and_pair_each_word_with_itself(seed, repeats):
    draw = random.Random(seed)
    words = [str(draw.randrange(300)) for _ in range(3000 // repeats)] * repeats
    said = [place for place in range(len(words)) if not 1000 <= place < 1200]
    heard = [Heard(words[place] if draw.random() > 0.1 else "?", place, 0) for place in said]

    anchors = find_anchors(words, heard)

    assert all(a.place < b.place and a.frame < b.frame for a, b in pairwise(anchors))
    assert all(words[each.place] == words[each.frame] for each in anchors)
    assert len(anchors) > 0.5 * len(said)
    assert repeats > 6 or np.mean([each.place == each.frame for each in anchors]) > 0.99


def test_a_lone_word_amid_many_that_were_not_said_is_chance():
    assert chance_matches([0, 1, 2, 3, 7, 12, 13, 14, 15, 17, 19], 20) == {7}
    assert chance_matches([0], 30) == set()
    assert chance_matches([2, 4, 5], 30) == {2, 4, 5}


def test_a_word_that_other_speech_parts_from_its_neighbours_may_be_chance():
    said = [0, 1, 2, 3, 4, 15, 16, 17, 18, 19]
    assert chance_matches(said, 20) == set()
    assert chance_matches(said, 20, parted={4, 16}) == {4, 15}
    assert chance_matches(range(20), 20, parted={4, 5}) == set()


@pytest.mark.parametrize("seed", range(20))
def test_boundaries_move_to_where_the_spectrum_changes_and_keep_their_order(seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, 14, 30) if seed % 2 else generator.integers(8, 14, 30)
    frames = generator.normal(0, 3, (30, 20)).repeat(lengths, 0)
    truth = np.append(0, lengths.cumsum())
    rough = np.unique([0, *(truth[1:-1] // 3 * 3), truth[-1]])

    fitted = fit_to_spectra(rough.tolist(), frames + generator.normal(0, 0.5, frames.shape))

    assert (fitted[0], fitted[-1]) == (0, truth[-1]) and (np.diff(fitted) > 0).all()
    assert seed % 2 or fitted == truth.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_gmm_finds_late_boundaries_and_drops_a_pause_that_was_none(seed):
    generator, names = np.random.default_rng(seed), [PAUSE, *"abcde"]
    means = generator.normal(0, 3, (3 * len(names), 39))
    weights = np.vstack([-(means**2).sum(1) / 2, means.T, np.full(means.T.shape, -0.5)])
    pdfs = {n: [3 * n, 3 * n + 1, 3 * n + 2] for n in range(len(names))}
    numbers = {name: n for n, name in enumerate(names)}
    fitter = GmmEdges(MonophoneGmm(pdfs, list(weights.T[:, None])), numbers, 8000)
    phones = [*"abcab", PAUSE, *"de", PAUSE, *"acb"]
    lengths = generator.integers(2, 6, (len(phones), 3))
    lengths[5] = 0
    states = np.ravel([pdfs[numbers[phone]] for phone in phones]).repeat(lengths.ravel())
    frames = means[states] + generator.normal(0, 1, (len(states), 39))
    truth = np.append(0, lengths.sum(1).cumsum()).tolist()
    late = [0, *(edge + 2 + (n == 6) for n, edge in enumerate(truth[1:-1], 1)), truth[-1]]
    # The edges of a long pause come from the loudness, and stay.
    expected = [*truth[:8], *late[8:10], *truth[10:]] if lengths[8].sum() > 8 else truth

    assert fitter.fit(phones, late, frames) == expected
    crowded = fitter.fit([*"abc?"], [0, 1, 2, 3, 4], frames[:4])
    assert crowded == [0, 1, 2, 3, 4]


def test_exponents_weigh_each_dimensions_log_density():
    generator = np.random.default_rng(0)
    means, variances, exponents, frame = generator.uniform(0.2, 2, (4, 5))
    at_zero = -(means**2 / variances + np.log(2 * np.pi * variances)).sum() / 2
    row = np.hstack([np.log(0.3) + at_zero, means / variances, -0.5 / variances])
    densities = -((frame - means) ** 2 / variances + np.log(2 * np.pi * variances)) / 2

    found = (
        MonophoneGmm({}, [row[None]]).with_exponents(exponents).log_likelihoods(frame[None], [0])
    )

    assert found[0] == pytest.approx(np.log(0.3) + densities @ exponents, rel=1e-5)


def test_words_go_back_to_how_they_were_written():
    lines = {2: "Ann: “It's $3.50, well-nigh!” Go", 5: "Ann: <b>\x1b[1mon</b>"}
    script = Script(lines, Normaliser(TextRules("lower", language="en")))
    timed = {place: Word(word, place, place + 1) for place, word in enumerate(script.words)}

    written = [word.text for word in script.as_written(timed)]

    assert written == ["“It's", "$3.50,", "well-nigh!”", "Go", "on"]
    assert [line.text for line in script.as_lines(timed)] == [lines[2][5:], "on"]
    starts = [word for place, word in enumerate(script.words) if script.starts_sentence(place)]
    assert starts == ["it's", "go", "on"]
    assert script.omissions == [("label", "Ann:")] * 2


def test_pieces_end_at_pauses_and_leave_out_what_differs():
    times = {"a": (1, 9), "b": (9.2, 14), "c": (15, 18), "d": (22, 23), "e": (24, 25)}
    times |= {"f": (25, 26), "g": (27, 28)}
    words = tuple(Word(text, *span, 0.1 if text == "g" else 1) for text, span in times.items())
    unspoken = (Passage("x", 1, 14, 15), Passage("y", 1, 25, 25))
    extra = (Passage("", 1, 18.2, 19), Passage("", 1, 21, 22))

    pieces = cut_into_pieces(Alignment((), (), words, (), unspoken, extra, (), 28.1))

    assert list(pieces) == [
        (0.75, 14.25, "a b", None, "a b x"),
        (14.75, 18.1, "c", None, "c"),
        (22, 23.25, "d", "speech that the transcript lacks", "d"),
        (23.75, 26.25, "e f", "words that nobody said", "e y f"),
        (26.75, 28.1, "g", "words that sound different", "g"),
    ]
