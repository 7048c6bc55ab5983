from itertools import product

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.config.data import CorpusConfig
from chainlab.config.loading import load_config
from chainlab.tasks.chain.frame_rates import FrameRates
from chainlab.tasks.chain.sizing import settings_for
from chainlab.tasks.ctc import sizing as ctc_sizing
from chainlab.tasks.survey import Survey, survey_corpus


def config_for(hours, speakers=20, typical_seconds=5, sample_rate=16000, vocabulary=5000):
    sizes = settings_for(Survey(hours, speakers, typical_seconds, sample_rate, vocabulary))
    return load_config(defaults=sizes)


@pytest.mark.parametrize("vocabulary", [100, 5000])
def test_sizes_grow_with_the_data(vocabulary):
    few, some, many = configs = [
        config_for(hours, typical_seconds=seconds, sample_rate=rate, vocabulary=vocabulary)
        for hours, seconds, rate in [(0.15, 0.8, 8000), (5, 12, 44100), (900, 5, 16000)]
    ]
    assert few.tree.leaves < some.tree.leaves < many.tree.leaves
    assert few.model.hidden_dim < some.model.hidden_dim < many.model.hidden_dim
    assert few.train.epochs > some.train.epochs > many.train.epochs
    assert max(few.egs.chunk_widths) < max(some.egs.chunk_widths)
    assert [each.features.sample_rate for each in configs] == [8000, 16000, 16000]


def test_ctc_sizes_grow_with_the_data():
    least, few, some, many = (
        load_config([], ["task=ctc"], ctc_sizing.settings_for(hours, seconds))
        for hours, seconds in [(0.001, 0.1), (1, 0.1), (5, 12), (9000, 5000)]
    )
    assert few.ctc.transformer.layers < some.ctc.transformer.layers < many.ctc.transformer.layers
    assert few.train.epochs > some.train.epochs > many.train.epochs
    assert least.train.minibatch_seconds < few.train.minibatch_seconds == 100
    assert some.train.minibatch_seconds == 100 and many.train.minibatch_seconds == 4 * 5000


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.floats(-3, 4), st.integers(1, 500), st.floats(0.1, 5000), st.integers(1, 2000))
def test_any_corpus_gets_valid_settings(log_hours, speakers, typical_seconds, vocabulary):
    config = config_for(10**log_hours, speakers, typical_seconds, vocabulary=vocabulary)
    assert FrameRates.of(config).subsampling == 3


@pytest.mark.parametrize(
    ("vocabulary", "seconds", "is_open"), [(100, 3, False), (900, 1, False), (900, 3, True)]
)
def test_sentences_are_told_from_commands_and_word_lists(tmp_path, vocabulary, seconds, is_open):
    generator = np.random.default_rng(0)
    for number in range(30):
        soundfile.write(tmp_path / f"{number}.wav", generator.normal(0, 0.1, 8000 * seconds), 8000)
        words = (f"word{word}" for word in generator.integers(vocabulary, size=100))
        (tmp_path / f"{number}.txt").write_text(" ".join(words))

    config = load_config(defaults=settings_for(survey_corpus(CorpusConfig(dir=tmp_path))))

    assert config.train.optimiser == ("muon" if is_open else "adamw")


@pytest.mark.parametrize("minutes", [3, 10, 60])
def test_minutes_of_speech_take_ctc_past_its_warm_up(minutes):
    settings = ctc_sizing.settings_for(minutes / 60, 3)
    train = load_config(
        [], ["task=ctc"], settings | ctc_sizing.settings_with_encoder(settings)
    ).train
    assert train.epochs * minutes * 60 / train.minibatch_seconds > 2 * train.warmup_steps


def test_ctc_counts_ngrams_that_span_a_word():
    assert load_config([], ["task=ctc"], ctc_sizing.settings_for(5, 12)).lm.order == 6


WORDS = ["".join(pair) for pair in product("abcdefghijklmnopqrst", repeat=2)]


@pytest.mark.parametrize(
    ("training", "dev", "is_open"),
    [
        (WORDS[:350], WORDS, True),
        (WORDS, [f"{word.title()}," for word in WORDS], False),
        (WORDS[:20], WORDS[:25], False),
    ],
)
def test_only_an_open_vocabulary_gets_common_words(tmp_path, training, dev, is_open):
    generator = np.random.default_rng(0)
    for name, words in {"train": training, "dev": dev, "test": dev}.items():
        (tmp_path / name).mkdir()
        for number, part in enumerate(np.array_split(words, 10)):
            soundfile.write(tmp_path / name / f"{number}.wav", generator.normal(0, 0.1, 8000), 8000)
            (tmp_path / name / f"{number}.txt").write_text(" ".join(part))

    settings = settings_for(survey_corpus(CorpusConfig(dir=tmp_path)))

    assert ("lm.common_words" in settings) == is_open
