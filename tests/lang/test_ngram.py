"""The estimator against a naive one, and its files against what Kaldi makes of them."""

import itertools
import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

from chainlab.files.text import write_lines
from chainlab.kaldi.pipes import run_kaldi
from chainlab.lang.ngram.const_arpa import write_const_arpa
from chainlab.lang.ngram.kneser_ney import kneser_ney
from chainlab.lang.ngram.mixing import mix, tune_weights
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.pruning import prune, pruning_losses
from chainlab.lang.ngram.table import NgramTable
from chainlab.lang.ngram.trie import GAP, count_ngrams

SIZE, END, START = 40, 1, 2
WORDS = range(3, SIZE)
PREDICTED = [END, *WORDS]
PRIOR = np.isin(range(SIZE), PREDICTED) / len(PREDICTED)


def sentences(seed, count):
    """Each seed is a language: a word's likely successors depend on it."""
    rng, weights = random.Random(count), [rank**-2 for rank in range(1, len(WORDS) + 1)]
    for _ in range(count):
        steps = rng.choices(range(len(WORDS)), weights, k=rng.randint(1, 8))
        yield [WORDS[(seed + 1) * place % len(WORDS)] for place in itertools.accumulate(steps)]


def text_of(sentences):
    return np.array([word for each in sentences for word in (START, *each, END, GAP)], np.int32)


def estimate(order, *texts):
    trie, counts = count_ngrams([text_of(each) for each in texts], SIZE, order)
    return [kneser_ney(trie, each, PRIOR, START) for each in counts], counts


def pruned(size, order=4):
    (model,), (counts,) = estimate(order, sentences(0, 400))
    return prune(model, pruning_losses(model, [each / counts[0].sum() for each in counts]), size)


def after(model, history):
    """The probability of each word of PREDICTED."""
    text = np.array([each for word in PREDICTED for each in (*history, word, GAP)], np.int32)
    return model.score(text)[len(history) :: len(history) + 2]


def naive_kneser_ney(text, order):
    padded = [(START, *each, END) for each in text]
    raw = Counter(s[i : i + n] for s in padded for n in range(1, 6) for i in range(len(s) - n + 1))
    preceded = Counter(gram[1:] for gram in raw)
    counts = {g: c if len(g) == order or g[0] == START else preceded[g] for g, c in raw.items()}
    del counts[START,]

    @cache
    def discount(n, count):
        having = Counter(c for gram, c in counts.items() if len(gram) == n)
        if not all(having[c] for c in (1, 2, 3, 4)):
            return count / 2
        y = having[1] / (having[1] + 2 * having[2])
        found = [0] + [c - (c + 1) * y * having[c + 1] / having[c] for c in (1, 2, 3)]
        return found[count] if min(found[1:]) > 0 else count / 2

    def probability(history, word):
        shorter = probability(history[1:], word) if history else PRIOR[word]
        seen = {w: counts.get((*history, w), 0) for w in PREDICTED}
        taken = {w: discount(len(history) + 1, min(c, 3)) for w, c in seen.items()}
        total = sum(seen.values())
        return (
            (seen[word] - taken[word] + sum(taken.values()) * shorter) / total if total else shorter
        )

    return probability


@pytest.mark.parametrize(("order", "count"), [(1, 30), (2, 300), (3, 1), (3, 300), (4, 300)])
def test_the_probabilities_are_those_of_the_definition(order, count):
    text = list(sentences(0, count))
    (model, _), _ = estimate(order, text, sentences(1, 50))
    expected = naive_kneser_ney(text, order)
    for sentence in [*text[:5], *sentences(1, 5), *sentences(2, 5)]:
        words = (START, *sentence, END)
        wanted = [
            expected(words[max(0, i - order + 1) : i], words[i]) for i in range(1, len(words))
        ]
        assert model.score(text_of([sentence]))[1:-1] == pytest.approx(wanted)


@pytest.mark.parametrize("kind", ["mixed", "pruned", "unigrams", "repetitive", "short"])
def test_each_distribution_sums_to_one(kind):
    model = {
        "mixed": lambda: mix(estimate(3, sentences(0, 200), sentences(1, 9))[0], [0.3, 0.7]),
        "pruned": lambda: pruned(100),
        "unigrams": lambda: pruned(0),
        "repetitive": lambda: estimate(3, [[3, word] for word in WORDS] * 50)[0][0],
        "short": lambda: estimate(6, [[3]])[0][0],
    }[kind]()
    for sentence in [*sentences(0, 15), *sentences(1, 5), [3]]:
        for length in range(len(sentence) + 1):
            probabilities = after(model, [START, *sentence[:length]])
            assert probabilities.sum() == pytest.approx(1) and probabilities.min() > 0


def test_no_ngram_spans_an_unknown_word():
    trie, _ = count_ngrams([text_of([[3, GAP, 4]])], SIZE, 3)
    _, bigrams = trie.levels
    assert list(zip(bigrams.histories, bigrams.words, strict=True)) == [(START, 3), (4, END)]


def test_the_weights_follow_the_held_out_text():
    models, _ = estimate(3, sentences(0, 500), sentences(6, 500))
    mostly_first = text_of([*sentences(0, 150), *sentences(6, 50)])
    guess = np.array([1.0, 9.0])
    assert 0.65 < tune_weights(models, mostly_first, guess)[0] < 0.9
    assert tune_weights(models, text_of([]), guess) == pytest.approx([0.1, 0.9])


def test_a_loss_is_the_relative_entropy_of_dropping_that_ngram():
    (model,), _ = estimate(2, sentences(0, 100))
    (losses,) = pruning_losses(model, [np.ones(SIZE)])
    for row in range(0, len(losses), 7):
        without = prune(model, [1.0 * (np.arange(len(losses)) != row)], len(losses) - 1)
        p, q = (after(each, [model.trie.levels[1].histories[row]]) for each in (model, without))
        assert losses[row] == pytest.approx(p @ np.log(p / q), abs=1e-12)


def test_pruning_keeps_to_its_size_and_keeps_what_matters():
    def perplexity(model):
        return model.perplexity(text_of(sentences(0, 200)))

    whole, small, none = pruned(10**6), pruned(150), pruned(0)
    assert 130 < small.size <= 150 < whole.size / 5
    assert perplexity(small) - perplexity(whole) < (perplexity(none) - perplexity(whole)) / 4


@pytest.mark.parametrize("size", [0, 200, 10**6])
def test_kaldi_gives_each_sentence_our_probability(tmp_path, size):
    model: NgramModel = pruned(size)
    write_const_arpa(tmp_path / "direct", NgramTable.of_model(model, START, END))
    write_lines(tmp_path / "arpa", model.arpa_lines([str(word) for word in range(SIZE)]))
    marks = (f"--bos-symbol={START}", f"--eos-symbol={END}")
    run_kaldi(["arpa-to-const-arpa", *marks, "arpa", "compiled"], cwd=tmp_path)
    spoken = [*sentences(0, 30), *sentences(1, 30)]
    write_lines(tmp_path / "text", (f"{n} {' '.join(map(str, s))}" for n, s in enumerate(spoken)))
    write_lines(tmp_path / "zeros", (f"{n} 0" for n in range(len(spoken))))
    write_lines(tmp_path / "none", range(len(spoken)))
    expected = [-np.log(model.score(text_of([each]))[1:-1]).sum() for each in spoken]

    for name in ("direct", "compiled"):
        costs = run_kaldi(
            ["linear-to-nbest", "ark:none", "ark:text", "ark:zeros", "ark:zeros", "ark:-"],
            ["lattice-lmrescore-const-arpa", "ark:-", name, "ark:-"],
            ["nbest-to-linear", "ark:-", "ark:/dev/null", "ark:/dev/null", "ark,t:-"],
            cwd=tmp_path,
        )
        assert list(map(float, costs.split()[1::2])) == pytest.approx(expected, abs=1e-3)
