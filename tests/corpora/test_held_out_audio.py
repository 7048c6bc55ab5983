"""Dev and test share no audio with training, and lose none of their own."""

import shutil
from itertools import pairwise

import numpy as np
import pytest
import soundfile

from chainlab.config.data import CorpusConfig
from chainlab.config.loading import load_config
from chainlab.corpora.combining import add_corpora
from chainlab.corpora.custom.long_recordings import Cut
from chainlab.corpora.custom.preparation import prepare, read_sets
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import read_data_dir

RATE, PROMPT = 8000, "please call stella and ask her"


def write_take(path, seed, text=PROMPT, seconds=1):
    """Every take has the same length, and the same loudness over time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(seed).standard_normal(seconds * RATE)
    loudness = 0.02 * np.sin(9 * np.arange(len(noise)) / RATE) ** 2
    soundfile.write(path, loudness * np.convolve(noise, np.hanning(9), "same"), RATE)
    path.with_suffix(".txt").write_text(text)


@pytest.fixture
def corpus(tmp_path):
    for n, name in enumerate(["train"] * 12 + ["dev", "test", "test"]):
        write_take(tmp_path / f"corpus/{name}/{n}.wav", n)
    return tmp_path / "corpus"


def prepared_ids(corpus, *settings):
    settings = (f"corpus.dir={corpus}", "lexicon.source=graphemes", *settings)
    prepare(corpus.parent / "data", load_config([], settings))
    return {each.id for each in read_data_dir(corpus.parent / "data/train")}


def test_copies_leave_the_training_set_and_other_takes_stay(corpus, capsys):
    others = prepared_ids(corpus)
    shutil.copy(corpus / "test/13.wav", corpus / "train/same.wav")
    (corpus / "train/same.txt").write_text("under another transcript")
    write_take(corpus / "train/lossless.flac", 14, PROMPT.upper() + "!")
    write_take(corpus / "train/lossy.mp3", 12)

    assert len(others) == 12 and prepared_ids(corpus) == others
    assert "3  also held out" in capsys.readouterr().out


def test_a_further_corpus_loses_its_copies_too(corpus, tmp_path):
    prepared_ids(corpus)
    for name, seed in {"same.wav": 13, "converted.flac": 12, "new.wav": 99}.items():
        write_take(tmp_path / "more" / name, seed)

    add_corpora(
        tmp_path / "data/train",
        tmp_path / "both",
        load_config([], [f"corpus.extra_dirs={tmp_path}/more"]),
    )

    added = [each.id for each in read_data_dir(tmp_path / "both") if "extra" in each.id]
    assert added == ["extra1-new"]


@pytest.mark.parametrize("setting", ["lm.text", "lm.arpa", "lexicon.extra_words"])
def test_devs_unknown_words_are_not_counted_before_the_vocabulary_is_whole(corpus, capsys, setting):
    prepared_ids(corpus)
    assert "dev: 0.0% of the words" in capsys.readouterr().out
    prepared_ids(corpus, f"{setting}=more")
    assert "dev: " not in capsys.readouterr().out


TALK = [f"word{n}" for n in range(36)]


def doubtful_cutter(recordings):
    """Every third piece is faulty, and the aligner misses each piece's last word."""
    for whole, _ in recordings:
        texts = [TALK[n : n + 3] for n in range(0, 36, 3)]
        yield (
            ChainlabError("it is of other audio")
            if "misfit" in whole.id
            else [
                Cut(2 * n + 0.5, 2 * n + 2, " ".join(x[:2]), None if n % 3 else "?", " ".join(x))
                for n, x in enumerate(texts)
            ]
        )


def cut_sets(top, names, **settings):
    for seed, name in enumerate(names):
        write_take(top / f"{name}.wav", seed, " ".join(TALK), seconds=25)
    return read_sets(CorpusConfig(dir=top, cut_over=20, **settings), doubtful_cutter)


@pytest.mark.parametrize(
    "names",
    [["train/a", "train/b", "dev/a", "test/misfit"], [f"talk{n}" for n in range(10)]],
    ids=["named sets", "split off"],
)
def test_a_held_out_recording_is_scored_whole(tmp_path, names):
    sets, found = cut_sets(tmp_path, names, hold_out="auto")

    for name in ("dev", "test"):
        pieces = sorted(sets[name], key=lambda each: each.span.start)
        assert [word for each in pieces for word in each.words] == TALK
        assert (pieces[0].span.start, pieces[-1].span.end) == (0, 25)
        assert all(a.span.end == b.span.start for a, b in pairwise(pieces))
    trained_on = len(names) - 2
    assert [len(each.words) for each in sets["train"]] == [2] * 8 * trained_on
    assert len(found.left_out) == 4 * trained_on


def test_single_pieces_that_are_held_out_take_their_doubtful_neighbours(tmp_path):
    sets, found = cut_sets(tmp_path, ["a", "b", "c", "d"], hold_out="utterance")

    held_out = sets["dev"] + sets["test"]
    assert len(sets["train"]) == 32 - 6 and len(held_out) > 6
    assert len(sets["train"]) + len(held_out) + len(found.left_out) == 48
    assert {len(each.words) for each in held_out} == {3}
