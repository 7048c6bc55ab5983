import random
import shutil

import pytest

from chainlab.config.data import LexiconConfig
from chainlab.lang import pronouncer as module
from chainlab.lang.cmudict import read_cmudict
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.lexicon import read_lexicon, write_lexicon
from chainlab.lang.pronouncer import Pronouncer, cmudict_examples, write_corpus_lexicon
from chainlab.lang_building.new_words import add_words, prepare_dict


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


def test_a_word_of_the_transcripts_may_bring_new_phones(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "cmudict_examples", lambda: sample)
    write_corpus_lexicon(tmp_path, ["YES"], "cmudict")
    (tmp_path / "text").write_text("u1 YES BLAMP\n")
    paths = [tmp_path / name for name in ("lexicon.txt", "dict", "text")]
    prepare_dict(tmp_path, *paths, LexiconConfig(g2p=True))
    assert ("BLAMP", ("B", "L", "AE", "M", "P")) in Dictionary.read(tmp_path / "dict").lexicon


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
    assert not pronouncer(["BLAMP"]).entries
    assert "too small to train G2P on, which takes 500 words" in capsys.readouterr().err
    assert pronouncer.save(tmp_path) == {"lexicon_source": None, "g2p": False}


def test_an_accent_that_training_never_had_is_dropped(tmp_path):
    write_corpus_lexicon(tmp_path, ["cafe", "año"], "graphemes")
    dictionary = Dictionary.read(tmp_path / "lexicon.txt")
    found = Pronouncer.for_corpus(tmp_path, dictionary, guesses=True)(["café", "caña", "zoo"])
    assert (said(found), found.guessed) == ({"café": "c a f e", "caña": "c a ñ a"}, {"café"})


def test_guesses_are_listed_and_can_be_corrected(dictionary, sample, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "cache"))
    (word, phones), dict_dir = sample[800], tmp_path / "dict"
    (tmp_path / "text").write_text(f"u1 {word} BLAMP FLOB <UNK>\n")
    (tmp_path / "extra").write_text(f"SNID\nFLOB AH\n{word} AH\n")
    config = LexiconConfig(g2p=True, file=tmp_path / "lexicon", extra_words=tmp_path / "extra")

    prepare_dict(tmp_path, tmp_path / "lexicon", dict_dir, tmp_path / "text", config)
    add_words(tmp_path, dict_dir, tmp_path / "lang", None, config)

    guesses = read_lexicon(dict_dir / "guessed.txt")
    assert [each.word for each in guesses] == ["BLAMP", "FLOB"]
    assert set(guesses) < set(Dictionary.read(dict_dir).lexicon)
    lexicon = Dictionary.read(tmp_path / "lang/dict").lexicon
    assert {each.phones for each in lexicon if each.word == "FLOB"} == {("AH",)}
    assert {each.phones for each in lexicon if each.word == word} == {("AH",), phones}
    (guess,) = read_lexicon(tmp_path / "lang/guessed.txt")
    assert guess.word == "SNID" and guess in lexicon
    assert capsys.readouterr().err.count("Training G2P") == 1
