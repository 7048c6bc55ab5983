"""Putting the words of a fine-tuning example in a new order."""

from itertools import groupby

import numpy as np
import pytest

from chainlab.tuning.phones import AlignedPhones
from chainlab.tuning.shuffling import shuffled

PAUSE, FRAME = 1, 7


def utterance(generator):
    """Each sample has its phone's number, and no phone but the pause comes twice."""
    phones, firsts, words = [PAUSE], [], []
    for _ in range(30):
        firsts.append(len(phones))
        words.append(list(range(len(phones) + 1, len(phones) + generator.integers(2, 6))))
        phones += words[-1] + [PAUSE] * (generator.random() < 0.5)
    frames = generator.integers(1, 4, len(phones))
    joints = [(first, frames[:first].sum()) for first in firsts[1:]]
    return np.repeat(phones, FRAME * frames), AlignedPhones(phones, joints), words


@pytest.mark.parametrize("seed", range(20))
def test_words_stay_whole_and_with_their_samples(seed):
    generator = np.random.default_rng(seed)
    samples, aligned, words = utterance(generator)
    heard, phones = shuffled(samples, aligned, FRAME, PAUSE, generator)

    assert sorted(heard) == sorted(samples)
    assert phones == [phone for phone, _ in groupby(heard)]
    assert all(phones[phones.index(word[0]) :][: len(word)] == word for word in words)


def test_each_epoch_has_another_order():
    samples, aligned, _ = utterance(np.random.default_rng(0))
    generators = map(np.random.default_rng, range(10))
    orders = {tuple(shuffled(samples, aligned, FRAME, PAUSE, each)[1]) for each in generators}
    assert len(orders) == 10
