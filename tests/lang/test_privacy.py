"""What was said once cannot be read back from a language model."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from chainlab.config.data import LexiconConfig
from chainlab.config.loading import load_config
from chainlab.files.text import write_lines
from chainlab.lang.lm.stored import adapted_model
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.lm.texts import Text
from chainlab.lang.ngram.listing import Ngrams
from chainlab.lang.pronouncer import write_corpus_lexicon
from chainlab.lang_building.new_words import prepare_dict
from chainlab.lang_building.privacy import choose_min_count, min_count_for_adapting
from chainlab.lang_building.remarks import transcript_remarks
from chainlab.steps import prepare_units
from chainlab.text.units import Characters
from stepping import step

WORDS = [a + b + c for a in "bdfgklmnpr" for b in "aeiou" for c in "bdfgklmnprstvxyz"]
SECRET = "zebulon owes quentin nine hundred"


def random_sentences(count, seed=0):
    generator, weights = random.Random(seed), [1 / (rank + 9) for rank in range(len(WORDS))]
    return [" ".join(generator.choices(WORDS, weights, k=8)) for _ in range(count)]


def write_text(data, sentences):
    write_lines(data / "text", (f"u{n} {line}" for n, line in enumerate(sentences)))


@pytest.fixture
def transcripts(tmp_path):
    corpus, sentences = tmp_path / "corpus", [*random_sentences(300), SECRET]
    write_text(corpus / "train", sentences)
    for seed, name in enumerate(("dev", "test"), 1):
        write_text(corpus / name, random_sentences(20, seed))
    write_corpus_lexicon(corpus, " ".join(sentences).split(), "graphemes")
    text = corpus / "train/text"
    prepare_dict(corpus, corpus / "lexicon.txt", tmp_path / "dict", text, LexiconConfig())
    return [each.split() for each in sentences]


def listed_ngrams(arpa):
    return ngrams_in(arpa.read_text().splitlines())


def ngrams_in(lines):
    rows = (line.split("\t") for line in lines if "\t" in line)
    return {tuple(row[1].split()) for row in rows if " " in row[1]}


def recurring_ngrams(sentences, order):
    """Those that occur twice, and the pairs of words that each have many neighbours."""
    counts = Counter(
        tuple(marked[start : start + n])
        for marked in (["<s>", *each, "</s>"] for each in sentences)
        for n in range(2, order + 1)
        for start in range(len(marked) - n + 1)
    )
    pairs = [ngram for ngram in counts if len(ngram) == 2]
    before, after = (Counter(words) for words in zip(*pairs, strict=True))
    common = {(a, b) for a, b in pairs if min(before[a], after[b]) >= 3}
    return common | {ngram for ngram, count in counts.items() if count > 1}


def test_by_default_the_graph_lists_only_what_recurs(tmp_path, transcripts):
    def grammar(*flags):
        step(tmp_path, "prepare_grammar", "corpus", "corpus/train", "dict", "lang", *flags)
        return listed_ngrams(tmp_path / "lang/lm.arpa")

    assert ("owes", "quentin", "nine") in grammar("--set=lm.min_count=1")
    (remark,) = transcript_remarks(tmp_path / "corpus", tmp_path / "lang", 2)
    assert "can be read back" in remark and "lm.min_count=2" in remark

    listed = grammar()
    assert listed == recurring_ngrams(transcripts, 3)
    assert not set(SECRET.split()) & {word for ngram in listed for word in ngram}
    assert not [*transcript_remarks(tmp_path / "corpus", tmp_path / "lang", 2)]


def test_a_ctc_model_lists_only_what_recurs_or_is_in_the_text(tmp_path, transcripts):
    def model(*settings):
        config = load_config([], ["task=ctc", "lm.order=6", "decode.use_lm=true", *settings])
        prepare_units.write_units(corpus / "train", tmp_path / "units", "characters")
        prepare_units.estimate(corpus, corpus / "train", tmp_path / "units", config)
        return listed_ngrams(tmp_path / "units/lm.arpa")

    corpus, split = tmp_path / "corpus", Characters().split
    recurring = recurring_ngrams(map(split, transcripts), 6)
    assert model("decode.beam_size=8") == recurring

    (tmp_path / "book").write_text("A word is enough.")
    of_book = recurring_ngrams([split(["a", "word", "is", "enough"])] * 2, 6)
    assert model("decode.beam_size=8", f"lm.text={tmp_path}/book") == recurring | of_book


def test_adaptation_lists_only_what_recurs_or_was_listed_before(transcripts):
    words = ["<eps>", "#0", "<UNK>", "<s>", "</s>", *WORDS, *SECRET.split()]
    symbols = Symbols({word: n for n, word in enumerate(words)}, "<UNK>")
    numbers, even = np.arange(len(words), dtype=np.int32), np.full(len(words), 1 / len(words))
    stored = [
        Ngrams(numbers[:, None], even, np.ones(len(words))),
        Ngrams(numbers[None, 5:7], np.array([0.1]), np.ones(1)),
    ]

    min_count = min_count_for_adapting(transcripts, len(words), None)
    said = replace(Text.of("said", transcripts), min_count=min_count)

    model = adapted_model(stored, symbols, [said], ())

    assert ngrams_in(model.arpa_lines(words)) == {
        (words[5], words[6]),
        *recurring_ngrams(transcripts, 3),
    }
    assert min_count_for_adapting([["lights", "on"]], len(words), None) == 1
    assert min_count_for_adapting(transcripts, 99, None) == 1


@pytest.mark.parametrize(
    ("sentences", "seconds", "min_count"),
    [
        (random_sentences(300), 4, 2),
        (["call ann", "call bob"] * 200, 4, 1),
        (WORDS, 0.8, 1),
        (["yes"] * 400 + [f"a{n} b{n} c{n} d{n}" for n in range(300)], 0.8, 2),
    ],
    ids=["sentences", "commands", "a word list", "a conversation"],
)
def test_only_an_open_vocabulary_has_a_cutoff(tmp_path, sentences, seconds, min_count):
    write_text(tmp_path, sentences)
    write_lines(tmp_path / "utt2dur", (f"u{n} {seconds}" for n in range(len(sentences))))
    assert (choose_min_count(tmp_path, None), choose_min_count(tmp_path, 3)) == (min_count, 3)
