"""`lm.text` and `lm.common_words`, from the user's files to a lang directory."""

import gzip
import random
import re
from types import SimpleNamespace

import pytest

from chainlab.config.data import LexiconConfig
from chainlab.config.loading import load_config
from chainlab.corpora.text_rules import record_rules
from chainlab.errors import ChainlabError
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lm.arpa import read_arpa, read_arpa_words, read_unigrams
from chainlab.lang.lm.texts import Text
from chainlab.lang.pronouncer import Pronouncer, write_corpus_lexicon
from chainlab.lang_building.advice import advice
from chainlab.lang_building.builder import LmBuilder
from chainlab.lang_building.new_words import prepare_dict
from chainlab.lang_building.remarks import transcript_remarks
from chainlab.lang_building.sources import read_text, text_files
from chainlab.lang_building.vocabulary import words_of_texts
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules
from saving import every_way_of_saving
from stepping import run_step, step

RULES = TextRules("lower", language="en")
TRAIN = ["the quick brown fox jumps over the lazy dog", "the dog sleeps", "a fox runs"]
DEV = ["doctor grey has two cats", "the dog has two cats"]
TEST = ["we sailed out of the bay long before the sun was up"]
BOOK = "CHAPTER I.\n\nDr. Grey has 2 cats, and they sleep all day. “Has he?” said\nthe zoë.\n\n" * 9
GRAMMAR = ("prepare_grammar", "corpus", "corpus/train", "dict", "lang")


@pytest.fixture
def work_dir(tmp_path):
    corpus = tmp_path / "corpus"
    for name, lines in {"train": TRAIN, "dev": DEV, "test": TEST}.items():
        write_lines(corpus / name / "text", (f"u{n} {line}" for n, line in enumerate(lines)))
    write_corpus_lexicon(corpus, " ".join(TRAIN).split(), "graphemes")
    record_rules(corpus, RULES)
    prepare_dict(
        corpus, corpus / "lexicon.txt", tmp_path / "dict", corpus / "train/text", LexiconConfig()
    )
    (tmp_path / "book").write_text(BOOK)
    return tmp_path


def estimate(work_dir, *settings):
    """The summary."""
    lang, corpus = work_dir / "lang", work_dir / "corpus"
    prepare_dict(
        corpus, corpus / "lexicon.txt", lang / "dict", corpus / "train/text", LexiconConfig()
    )
    config = load_config([], [each.replace("@", f"{work_dir}/") for each in settings])
    LmBuilder(corpus, lang, config, lambda *_: None).write(corpus / "train/text")
    return (lang / "lm_summary.txt").read_text()


def sentences(path, limit=1000):
    text = read_text([path], Normaliser(RULES), limit, lambda *_: None)
    return [text.words[token] for token in text.tokens]


@pytest.mark.slow
def test_the_step_makes_both_models_and_is_redone_when_the_text_changes(work_dir):
    (folder := work_dir / "my $books; #1").mkdir()
    (folder / "a.txt.gz").write_bytes(gzip.compress(BOOK.encode()))
    (folder / "cover.jpg").write_bytes(b"\xff\xd8\xff\0")
    (folder / "LICENSE").write_text("Redistribution is permitted.")
    command = (*GRAMMAR, "--set", f"lm.text={folder.name}", "--set", "lm.graph_ngrams=12")

    result = run_step(work_dir, *command)

    assert result.returncode == 0 and "left out, such as cover.jpg" in result.stderr
    words = read_symbols(work_dir / "lang/words.txt").keys()
    assert words >= {"doctor", "two", "zoë", "fox"}
    assert not words & {"dr", "2", "chapter", "permitted", "sailed"}
    assert read_arpa_words(work_dir / "lang/lm.arpa") == words - {
        "<eps>",
        "<UNK>",
        "#0",
        "<s>",
        "</s>",
    }
    assert (work_dir / "lang/guessed_for_lm.txt").read_text() == "zoë z o e\n"
    assert "dev: 0.0% of the words are not in the lexicon" in result.stdout
    graph, whole = re.findall(r"(\d+) n-grams, perplexity ([\d.]+)", result.stdout)
    assert int(graph[0]) <= 12 < int(whole[0]) and graph[1] != whole[1]
    assert (work_dir / "lang/G.carpa").stat().st_size

    assert "current" in step(work_dir, *command, "--dry-run")
    (folder / "b.txt").write_text("Another book.")
    assert "would run" in step(work_dir, *command, "--dry-run")


def test_the_text_that_is_like_dev_gets_the_weight(work_dir):
    (work_dir / "other").write_text("Prices rose sharply in March.\n" * 50)

    def weights(*settings):
        summary = estimate(work_dir, "lm.text=[@book, @other]", *settings)
        return [float(each) for each in re.findall(r"weight ([\d.]+)", summary)]

    book, other = weights()
    assert book > 0.4 and 0.02 < other < 0.05
    assert sum(weights("lm.text_weight=0.2")) == pytest.approx(0.2, abs=0.011)


def test_the_vocabulary_is_the_commonest_words_and_all_of_the_lexicons(work_dir):
    (work_dir / "book").write_text("red red red green green blue\n")
    estimate(work_dir, "lm.text=@book", "lm.text_words=2")
    words = read_arpa_words(work_dir / "lang/lm.arpa")
    assert words == {"red", "green", *" ".join(TRAIN).split()}


def test_common_words_join_the_vocabulary_in_order_of_frequency(work_dir):
    estimate(work_dir, "lm.common_words=2000")
    unigrams = read_unigrams(work_dir / "lang/lm.arpa")
    assert 2000 < len(unigrams) < 2020 and "mr" not in unigrams
    assert unigrams["dog"] > unigrams["you"] > unigrams["window"]
    assert sum(10**each for each in unigrams.values()) == pytest.approx(1, abs=1e-3)


def test_held_out_transcripts_in_the_text_change_nothing_and_are_counted(work_dir):
    def model():
        return sorted((work_dir / "lang/lm.arpa").read_text().splitlines())

    assert "left out" not in estimate(work_dir, "lm.text=@book")
    clean = model()
    leaks = "We sailed out of the bay. Long before the sun was up! The dog has two cats.\n\n"
    (work_dir / "book").write_text(BOOK + leaks)

    summary = estimate(work_dir, "lm.text=@book")

    assert model() == clean
    assert "left out 2 sentence(s), which hold 1 of the 1 test transcripts" in summary
    assert "left out 1 sentence(s), which hold 1 of the 2 dev transcripts" in summary


def test_a_text_of_nothing_but_the_test_is_dropped(work_dir):
    (work_dir / "book").write_text(TEST[0])
    assert "1 of the 1 test" in estimate(work_dir, "lm.text=@book")
    assert "sailed" not in (work_dir / "lang/lm.arpa").read_text()


def test_a_list_of_commands_keeps_its_short_ones_and_the_result_says_so(work_dir):
    (work_dir / "book").write_text("\n".join([*DEV, "we sailed out of the harbour before noon"]))
    estimate(work_dir, "lm.text=@book")
    (remark,) = transcript_remarks(work_dir / "corpus", work_dir / "lang", 1)
    assert "the LM has heard dev: 2 of its 2 transcripts" in remark
    assert "\thas two cats" in (work_dir / "lang/lm.arpa").read_text()


def test_prompts_that_all_speakers_read_stay_and_the_result_says_so(work_dir):
    write_lines(work_dir / "corpus/test/text", [f"a {TRAIN[0]}", f"b {TEST[0]}"])
    (work_dir / "book").write_text(TRAIN[0])
    assert "left out" not in estimate(work_dir, "lm.text=@book")
    (remark,) = transcript_remarks(work_dir / "corpus", work_dir / "lang", 1)
    assert "heard test: 1 of its 2 transcripts are also in the training set" in remark


def test_a_high_rate_of_unknown_words_is_said_with_its_cure(work_dir):
    write_lines(work_dir / "lang/words.txt", ["the 1", "dog 2"])
    remark = advice(work_dir / "corpus", work_dir / "lang", load_config([], []))
    assert "80.0% of dev's words" in remark and "lm.text=PATH" in remark


@every_way_of_saving
def test_a_text_however_it_was_saved(tmp_path, save):
    lines = "Café au lait\nTea for 2\n"
    (tmp_path / "clean").write_text(lines)
    (tmp_path / "saved").write_bytes(save(lines))
    assert sorted(sentences(tmp_path / "saved")) == sorted(sentences(tmp_path / "clean"))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "holds no text"),
        (gzip.compress(b" \n\n"), "holds no text"),
        (b"PK\3\4\0\0", "binary file"),
        (b"%PDF-1.7\n", "binary file"),
        (gzip.compress(random.Random(0).randbytes(500).hex().encode())[:99], "damaged"),
        ("Café".encode("latin-1"), "text:1: .*save it as UTF-8"),
        (b"\\data\\\nngram 1=3\n", "give it as lm.arpa"),
    ],
    ids=["empty", "blank", "zip", "pdf", "cut short", "latin-1", "arpa"],
)
def test_a_file_that_is_no_text_is_refused_at_a_glance(tmp_path, content, complaint):
    (tmp_path / "text").write_bytes(content)
    for path in (tmp_path / "text", tmp_path):
        with pytest.raises(ChainlabError, match=complaint):
            text_files(path)


def test_texts_that_are_of_no_use(work_dir):
    with pytest.raises(ChainlabError, match="more than the 20 words that fit"):
        sentences(work_dir / "book", limit=20)
    for text, complaint in {"* * *": "holds no words", "Это не тот язык.": "100% of its"}.items():
        (work_dir / "book").write_text(text)
        with pytest.raises(ChainlabError, match=complaint):
            estimate(work_dir, "lm.text=@book")


def test_the_setting():
    def paths(value):
        return [path.name for path in load_config([], [f"lm.text={value}"]).lm.text]

    assert paths("[a, b c]") == ["a", "b c"] and paths("[1] a, b: #c") == ["[1] a, b: #c"]
    assert paths("null") == paths("") == []
    complaints = {"task=enhance": "only recognisers", "task=ctc": "use_lm", "lm.arpa=b": "drop one"}
    for other, complaint in complaints.items():
        with pytest.raises(ChainlabError, match=complaint):
            load_config([], ["lm.text=a", other])


@pytest.mark.slow
def test_the_whole_dictionary_joins_as_rare_words(work_dir):
    write_corpus_lexicon(work_dir / "corpus", " ".join(TRAIN).split(), "cmudict")
    estimate(work_dir, "lm.text=@book", "lm.whole_dictionary=true", "lexicon.g2p=false")
    words = read_arpa_words(work_dir / "lang/lm.arpa")
    assert words >= {"bixby", "dudley", "fox"} and not words & {"dr.", "well-known", "3-d"}


def test_a_lang_directory_of_the_users_keeps_its_words(work_dir):
    step(work_dir, "prepare_lang", "dict", "own")
    (work_dir / "book").write_text("The lazy fox sleeps. The grey dog runs.\n")

    step(work_dir, *GRAMMAR, "--set=lexicon.lang_dir=own", "--set=lm.text=book")

    assert read_symbols(work_dir / "lang/words.txt") == read_symbols(work_dir / "own/words.txt")
    arpa = (work_dir / "lang/lm.arpa").read_text()
    assert "\tlazy fox sleeps" in arpa and "grey" not in arpa


def test_a_language_with_no_list_of_common_words_is_said(work_dir):
    record_rules(work_dir / "corpus", TextRules("lower", language="sw"))
    assert "no list for text.language=sw" in estimate(work_dir, "lm.common_words=10")


GIVEN = """\\data\\
ngram 1=7
ngram 2=3

\\1-grams:
-99 <s> -0.3
-0.7 </s>
-0.7 Purple -0.5
-3.0 purple
-0.7 Rain -0.2
-0.7 well-known
-0.7 Dr.

\\2-grams:
-0.1 Purple Rain
-0.2 <s> Purple
-0.1 well-known Rain

\\end\\
"""


def weights_in(summary):
    return [float(weight) for weight in re.findall(r"weight (\S+)", summary)]


def test_a_finished_model_is_mixed_in_with_its_words_respelled(work_dir):
    (work_dir / "given").write_text(GIVEN)

    summary = estimate(work_dir, "lm.text=@book", "lm.mixed_arpa=@given", "lm.min_weight=0.3")

    arpa = work_dir / "lang/lm.arpa"
    assert "given: 7 n-grams" in summary and weights_in(summary)[1] == 0.3
    assert read_arpa_words(arpa) >= {"purple", "rain", "cats"}
    logs = {tuple(x[1 : n + 1]): float(x[0]) for n, x in read_arpa(arpa) if n}
    assert 10 ** logs["purple", "rain"] == pytest.approx(0.3 * 10**-0.1, abs=0.02)


def test_only_confirmed_words_are_guessed():
    texts = [Text.of("a", [["shared", "listed", "garbled"]]), Text.of("b", [["shared", "old"]])]
    known = [Pronunciation("old", ("o",))]
    pronouncer = Pronouncer(known, set("abcdefghijklmnopqrstuvwxyz"), None, True)
    object.__setattr__(pronouncer, "_g2p", SimpleNamespace(guess=lambda x: {w: (*w,) for w in x}))

    found = words_of_texts(texts, pronouncer, 10, ["typo"], word_list={"listed"})

    assert {entry.word for entry in found.entries} == {"shared", "listed", "old"}
    assert len(words_of_texts(texts, pronouncer, 10, ["typo"]).entries) == 5
