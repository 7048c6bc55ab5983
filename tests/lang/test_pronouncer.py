import random
import shutil

import pytest

from chainlab.lang import pronouncer as module
from chainlab.lang.cmudict import read_cmudict
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.lexicon import read_lexicon, write_lexicon
from chainlab.lang.pronouncer import Pronouncer, add_words, cmudict_examples, write_corpus_lexicon


@pytest.fixture(scope="module")
def sample():
    return sorted(random.Random(0).sample(cmudict_examples(), 1500))


@pytest.fixture
def dictionary(sample, tmp_path):
    write_lexicon(tmp_path / "lexicon", sample)
    return Dictionary.read(tmp_path / "lexicon")


def said(found):
    return {word: " ".join(phones) for word, phones in found.entries}


def test_the_lexicon_comes_first_and_guesses_are_told_apart(dictionary, sample, tmp_path):
    word, phones = sample[700]
    words = [word, "BLAMP", "<UNK>", "42"]
    found = Pronouncer.for_corpus(tmp_path, dictionary, guesses=True)(words)
    assert said(found) == {word: " ".join(phones), "BLAMP": "B L AE M P"}
    assert found.guessed == {"BLAMP"}
    assert said(Pronouncer.for_corpus(tmp_path, dictionary, guesses=False)(words)).keys() == {word}


def test_a_bundle_needs_no_cache(dictionary, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "cmudict_examples", lambda: sample)  # all of it takes a minute
    write_corpus_lexicon(tmp_path, ["YES"], "cmudict")
    (tmp_path / "made").mkdir()
    manifest = Pronouncer.for_corpus(tmp_path, dictionary, guesses=True).save(tmp_path / "made")
    bundle = shutil.move(tmp_path / "made", tmp_path / "moved")
    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "empty"))
    read_cmudict.cache_clear()

    found = Pronouncer.for_bundle(bundle, manifest, dictionary.phones)(["COLONEL", "BLAMP"])

    assert said(found) == {"COLONEL": "K ER N AH L", "BLAMP": "B L AE M P"}
    assert found.guessed == {"BLAMP"} and not (tmp_path / "empty").exists()


def test_too_small_a_lexicon_guesses_nothing_and_says_so(sample, tmp_path, capsys):
    write_lexicon(tmp_path / "lexicon", sample[::10])
    pronouncer = Pronouncer.for_corpus(tmp_path, Dictionary.read(tmp_path / "lexicon"), True)
    pronouncer.warn_if_too_small()
    assert "too small to train G2P on: it has fewer than 500 words" in capsys.readouterr().err
    assert not pronouncer(["BLAMP"]).entries
    assert pronouncer.save(tmp_path) == {"lexicon_source": None, "g2p": False}


def test_an_accent_that_training_never_had_is_dropped(tmp_path):
    write_corpus_lexicon(tmp_path, ["cafe", "año"], "graphemes")
    dictionary = Dictionary.read(tmp_path / "lexicon.txt")
    found = Pronouncer.for_corpus(tmp_path, dictionary, guesses=True)(["café", "caña", "zoo"])
    assert (said(found), found.guessed) == ({"café": "c a f e", "caña": "c a ñ a"}, {"café"})


def test_extra_words_are_guessed_and_correct_earlier_guesses(dictionary, sample, tmp_path):
    (wrong, _), (other, phones) = sample[700], sample[800]
    dictionary.write(tmp_path / "dict")
    write_lexicon(tmp_path / "dict/guessed.txt", [sample[700]])
    (tmp_path / "extra").write_text(f"BLAMP\n{wrong} AH\n{other} AH\n")

    add_words(tmp_path, tmp_path / "dict", tmp_path / "out", tmp_path / "extra", None, guesses=True)

    lexicon = Dictionary.read(tmp_path / "out").lexicon
    assert {each.phones for each in lexicon if each.word == wrong} == {("AH",)}
    assert {each.phones for each in lexicon if each.word == other} == {("AH",), phones}
    (guess,) = read_lexicon(tmp_path / "out/guessed.txt")
    assert guess.word == "BLAMP" and guess in lexicon
