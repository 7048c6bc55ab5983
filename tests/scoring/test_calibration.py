import numpy as np
import pytest

from chainlab.scoring.calibration import Calibration, are_right, reliability


def test_posteriors_that_are_too_sure_become_the_chance_of_being_right():
    generator = np.random.default_rng(0)
    log_odds = generator.uniform(-2, 9, 8000)
    posteriors = 1 / (1 + np.exp(-log_odds))
    seconds = generator.uniform(0.1, 1, 8000)
    is_right = generator.random(8000) < 1 / (
        1 + np.exp(0.5 - 0.4 * log_odds + 0.3 * np.log(seconds))
    )

    calibration = Calibration.fit(posteriors[:4000], seconds[:4000], is_right[:4000])

    assert calibration == pytest.approx((0.4, -0.3, -0.5), abs=0.15)
    for values, is_reliable in ((calibration(posteriors, seconds), True), (posteriors, False)):
        bins = reliability(values[4000:], is_right[4000:])
        assert sum(each.words for each in bins) == 4000
        assert all(abs(each.confidence - each.right) < 0.1 for each in bins) == is_reliable


def test_little_evidence_changes_little():
    assert Calibration.fit([], [], []) == (1, 0, 0) and reliability([], []) == []
    assert Calibration.fit([1, 1, 0.9], [1] * 3, [True] * 3)([0.5], [1]) == pytest.approx(
        0.5, abs=0.05
    )


def test_each_word_that_was_heard_is_marked():
    assert are_right("abcde", "axdey") == [True, False, True, True, False]
    assert (are_right("", "a"), are_right("a", "")) == ([False], [])
