import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.audio.pauses import cut_at_pauses, without_quiet_edges

RATE = 1000


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=20), st.integers(1, 60))
def test_cuts_fall_in_the_pauses_and_lose_nothing(spoken_seconds, block_count):
    generator = np.random.default_rng(0)
    pause = generator.normal(0, 0.001, RATE // 2)
    parts = [part for n in spoken_seconds for part in (generator.normal(0, 0.2, n * RATE), pause)]
    samples = np.concatenate(parts)

    pieces = list(cut_at_pauses(np.array_split(samples, block_count), RATE))

    np.testing.assert_array_equal(np.concatenate(pieces), samples)
    assert max(map(len, pieces)) <= 20 * RATE
    assert all(np.abs(piece[-100:]).max() < 0.01 for piece in pieces)
    assert all(np.abs(piece[:100]).max() < 0.01 for piece in pieces[1:])


def test_quiet_edges_go_but_for_a_margin_and_soft_words_stay():
    generator = np.random.default_rng(0)
    hiss, soft, loud = (generator.normal(0, size, 2 * RATE) for size in (1e-4, 0.002, 0.02))
    loud[100:110] *= 40  # a click
    samples = np.r_[hiss, soft, hiss, loud, np.zeros(RATE)]
    assert without_quiet_edges(samples, RATE) == slice(1500, 8000)


def test_short_quiet_edges_stay_whole():
    sound = np.random.default_rng(0).normal(0, 0.02, RATE)
    samples = np.r_[np.zeros(RATE // 10), sound, np.zeros(RATE // 2)]
    assert without_quiet_edges(samples, RATE) == slice(0, len(samples))
