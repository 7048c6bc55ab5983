"""Subword units, from the division of words to a graph that is the same as Kaldi's."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.config.data import LexiconConfig
from chainlab.config.loading import load_config
from chainlab.corpora.text_rules import record_rules
from chainlab.errors import ChainlabError
from chainlab.files.text import write_lines
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.directory import with_positions
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.lm.texts import Text
from chainlab.lang.ngram.trie import GAP
from chainlab.lang.pronouncer import Pronouncer, write_corpus_lexicon
from chainlab.lang.subwords import as_units, as_words, continues_word, leaves_word_open
from chainlab.lang_building.builder import LmBuilder
from chainlab.lang_building.division import Divider
from chainlab.lang_building.mixture import Mixture
from chainlab.lang_building.new_words import prepare_dict
from chainlab.text.graphemes import graphemes
from chainlab.text.rules import TextRules

SYLLABLES = [consonant + vowel for consonant in "bdgklmnst" for vowel in "aeiou"]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.text("abcž'-\u0301@कि한", min_size=1, max_size=8), min_size=1), st.integers(1, 40)
)
def test_units_spell_their_word_and_have_its_phones_in_their_places(words, parts):
    lexicon = sorted({Pronunciation(word, graphemes(word)) for word in words if graphemes(word)})
    phones = {phone for _, way in lexicon for phone in way}
    divider = Divider(Counter(set(words)), Pronouncer(lexicon, phones, "graphemes", True), parts)
    units = divider.units()
    ways = dict(divider.lexicon(units, kept=()))
    assert {word for word, _ in lexicon} <= units.keys() | ways.keys()
    for word, own in units.items():
        assert as_words(own) == [word]
        marked = [phone for unit in own for phone in with_positions(ways[unit], unit)]
        assert marked == list(with_positions(graphemes(word)))


def test_a_divided_text_has_the_same_sentences():
    text = Text.of("text", [["abc", "d"], ["abc"]]).divided({"abc": as_units(["a", "b", "c"])})
    assert list(text.sentences()) == [["a@@", "@@b@@", "@@c", "d"], ["a@@", "@@b@@", "@@c"]]


def test_what_may_follow_any_history_has_all_the_probability():
    draw = random.Random(0)
    words = [as_units(draw.choices(SYLLABLES[:6], k=draw.randint(1, 3))) for _ in range(300)]
    text = Text.of("text", (sum(words[n : n + 3], ()) for n in range(0, 300, 3)))
    lexicon = [Pronunciation(unit, ()) for unit in (*text.counts(), "<UNK>")]
    symbols = Symbols.of_lexicon(lexicon, "<UNK>")
    counted, config = text.numbered(symbols.known), load_config([], []).lm
    model = Mixture.estimate([counted], counted, symbols, {}, config, 1, lambda *_: None).pruned(60)
    for history in symbols.words:
        following = [
            x for x in (*symbols.words, "</s>") if continues_word(x) == leaves_word_open(history)
        ]
        pairs = [(symbols.numbers[history], symbols.numbers[x], GAP) for x in following]
        assert model.score(np.array(pairs, np.int32).ravel())[1::3].sum() == pytest.approx(1)


def build(folder, dev_is_new, *settings, source="graphemes"):
    """The summary and the lexicon, for a language in which few words recur."""
    draw, corpus, lang = random.Random(0), folder / "corpus", folder / "lang"
    words = ["".join(draw.choices(SYLLABLES, k=3)) for _ in range(1300)]
    lines = [" ".join(["na", *words[n : n + 5]]) for n in range(0, 1300, 5)]
    sets = {"train": lines[:240], "dev": lines[240:] if dev_is_new else lines[:20]}
    for name, own in sets.items():
        write_lines(corpus / name / "text", (f"u{n} {line}" for n, line in enumerate(own)))
    write_corpus_lexicon(corpus, " ".join(sets["train"]).split(), "graphemes")
    if source != "graphemes":
        (corpus / "lexicon_source").unlink()
    record_rules(corpus, TextRules("lower"))
    prepare_dict(
        corpus, corpus / "lexicon.txt", lang / "dict", corpus / "train/text", LexiconConfig()
    )
    LmBuilder(corpus, lang, load_config([], settings), lambda *_: None).write(corpus / "train/text")
    return (lang / "lm_summary.txt").read_text(), Dictionary.read(lang / "dict").words


def test_dev_decides_whether_there_are_units_and_how_many(tmp_path):
    summary, words = build(tmp_path / "new", True, "lm.subwords=auto")
    assert "lm.subwords=100, lm.order=3 (chosen on dev)" in summary  # 14 letters and 45 syllables
    assert {"na", "ba@@", "@@ba@@", "@@ba"} <= set(words) and len(words) < 400

    summary, words = build(tmp_path / "known", False, "lm.subwords=auto")
    assert "subword" not in summary and not any(map(continues_word, words))


def test_a_dictionarys_words_are_not_divided(tmp_path):
    assert "subword" not in build(tmp_path / "auto", True, "lm.subwords=auto", source="file")[0]
    with pytest.raises(ChainlabError, match=r"need lexicon\.source=graphemes"):
        build(tmp_path / "asked", True, "lm.subwords=100", source="file")
