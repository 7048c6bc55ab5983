import random
import unicodedata

import pytest

from chainlab.errors import InputError
from chainlab.kaldi.pipes import run_kaldi
from chainlab.text import g2p, g2p_search
from chainlab.text.g2p import G2p
from chainlab.text.graphemes import graphemes

# Letters and phones to which Phonetisaurus gives a meaning, a digraph, and a letter of two phones.
SYLLABLES = {"ba": "b a", "shi": "S i", "xo": "k s o", "_u": "? u", "|e": "|\\ e", "mé": "m_h }"}


def made_up(count, syllables=SYLLABLES):
    draw = random.Random(0)
    words = {tuple(draw.choices(list(syllables), k=draw.randint(2, 5))) for _ in range(count)}
    entries = [("".join(w), tuple(" ".join(map(syllables.get, w)).split())) for w in sorted(words)]
    draw.shuffle(entries)
    return entries


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "a cache"))


@pytest.mark.parametrize(
    "syllables",
    [SYLLABLES, {"光": "g u a ng", "天": "t i a n", "马": "m a", "한": "h a n", "中": "zh o ng"}],
)
def test_a_regular_spelling_is_learnt(syllables):
    entries = made_up(900, syllables)
    held_out = dict(entries[:50])
    guessed = G2p.trained_on(entries[50:]).guess(held_out)
    assert guessed == held_out


def test_our_search_finds_what_phonetisaurus_does(tmp_path, monkeypatch):
    draw, ways = random.Random(1), {"a": ["a", "e i", ""], "b": ["b", "p"], "c": ["k", "s", "k s"]}
    words = sorted({"".join(draw.choices("abc", k=draw.randint(2, 9))) for _ in range(900)})
    draw.shuffle(words)
    entries = [(w, ["x", *" ".join(draw.choice(ways[x]) for x in w).split()]) for w in words[100:]]
    model = G2p.trained_on(entries)
    (tmp_path / "words").write_text("".join(f"{model._encode(word)}\n" for word in words[:100]))
    flags = [f"--model={model._model}", f"--wordlist={tmp_path}/words"]
    rows = run_kaldi([g2p._program("phonetisaurus-g2pfst"), *flags]).decode().splitlines()
    theirs = [tuple(model._phones[int(x)] for x in row.split()[2:]) for row in rows]

    monkeypatch.setattr(g2p_search, "_WORDS_AT_ONCE", 30)
    assert list(model.guess(words[:100]).values()) == theirs


def test_strange_words():
    model = G2p.trained_on(made_up(900))
    guessed = model.guess(["BAXO", "bàxø", "ba-xo", "ba7", "бахо", "", "ba" * 5000])
    assert guessed == dict.fromkeys(["BAXO", "bàxø", "ba-xo"], ("b", "a", "k", "s", "o"))


def test_it_is_trained_once_for_each_content(capsys):
    entries = made_up(300)
    for each in (entries, entries[::-1], entries[1:]):
        G2p.trained_on(each)
    assert capsys.readouterr().err.count("Training G2P") == 2


def test_a_copy_that_was_cut_short_is_named(tmp_path):
    G2p.trained_on(made_up(300)).save(tmp_path / "copy")
    assert G2p(tmp_path / "copy").guess(["baba"]) == {"baba": ("b", "a", "b", "a")}
    model = tmp_path / "copy" / g2p._PACKED_MODEL
    model.write_bytes(model.read_bytes()[:-9])
    with pytest.raises(InputError, match="copy: is damaged"):
        G2p(tmp_path / "copy")


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("İki", "i k i"),
        ("ẹ\u0301kọ\u0300", "ẹ\u0301 k ọ\u0300"),
        ("किताब", "क इ त आ ब"),
        ("كَتَبَ", "ك a ت a ب a"),
        ("น้ำ", "น ำ"),
        ("\u0301a", "a"),
    ],
)
def test_a_combining_mark_is_never_a_phone(word, phones):
    assert " ".join(graphemes(word)) == phones
    first = graphemes(word, marks_are_phones=True)
    assert any(unicodedata.category(phone)[0] == "M" for phone in first)
