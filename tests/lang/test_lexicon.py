import pytest

from chainlab.config.data import LexiconConfig
from chainlab.errors import InputError
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.lexicon import read_lexicon, read_word_list
from chainlab.lang.pronouncer import write_corpus_lexicon
from chainlab.lang_building.new_words import add_words, prepare_dict
from saving import every_way_of_saving


@every_way_of_saving
def test_a_lexicon_as_people_save_it(tmp_path, save):
    (tmp_path / "lexicon").write_bytes(save(";;; remark\nA AH\nA(2) EY\nA AH\nCAFÉ K AE F EY\n"))
    expected = [("A", ("AH",)), ("A", ("EY",)), ("CAFÉ", ("K", "AE", "F", "EY"))]
    assert read_lexicon(tmp_path / "lexicon") == expected


@pytest.mark.parametrize(
    "text",
    [
        "a\t0.99\t0.1\t1.0\t1.04\tx 9\nb\t1\t0\t1\t1\t9 y\n<eps>\t1.0\t0.0\t0.0\t0.0\tsil\n",
        "a 1.0 x 9\nb 1 9 y\n",
        "a 1 x 9\nb 1e-05 9 y\n",
        "a\tx 9\nb\t1\t0.1\t9 y\n",
        "# made in 2020\na x 9 # place, danish\nb 9 y\nb 9 # y\n<s> SIL\n",
        "a\tx\t9\nb\t9\ty\n",
    ],
)
def test_only_phones_become_phones(tmp_path, text):
    (tmp_path / "lexicon").write_text(text)
    assert read_lexicon(tmp_path / "lexicon") == [("a", ("x", "9")), ("b", ("9", "y"))]


def test_stress_shares_a_root_and_spn_is_spoken_noise(tmp_path):
    (tmp_path / "lexicon").write_text("a AH0\na(2) EY1\nus AH1 S\n<unk> spn\nit is\tIH0 S\n")
    dictionary = Dictionary.read(tmp_path / "lexicon")
    assert dictionary.nonsilence == [("AH0", "AH1"), ("EY1",), ("IH0",), ("S",)]
    assert dictionary.extra_questions == [("AH0", "IH0"), ("AH1", "EY1")]
    assert {("<unk>", ("SPN",)), ("it_is", ("IH0", "S"))} < set(dictionary.lexicon)


def test_a_dict_directory_may_have_only_lexiconp(tmp_path):
    (tmp_path / "lexiconp.txt").write_text("a 1.0 x\nb 0.5 y\n")
    dictionary = Dictionary.read(tmp_path / "lexiconp.txt")
    dictionary.write(tmp_path)
    (tmp_path / "lexicon.txt").unlink()
    assert Dictionary.read(tmp_path) == dictionary


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("B", "found no pronunciation of 'B'"),
        ("B AH 0.5", "0.5 is no phone"),
        ("#1 AH", "Kaldi reserves"),
        ("B XX", "the phone 'XX' is not one of: AH SIL SPN"),
    ],
)
def test_a_faulty_added_word_is_placed(tmp_path, line, complaint):
    (tmp_path / "lexicon").write_text("A AH\n")
    (tmp_path / "extra").write_text(f"AH AH\n{line}\n")
    with pytest.raises(InputError, match=f"extra:2: .*{complaint}"):
        add_words(
            tmp_path,
            tmp_path / "lexicon",
            tmp_path,
            None,
            LexiconConfig(extra_words=tmp_path / "extra"),
        )


def test_new_words_are_pronounced_as_the_corpuss_were(tmp_path):
    write_corpus_lexicon(tmp_path, {"más", "한", "か"}, "graphemes")
    (tmp_path / "extra").write_text("sam\nok h a\n")
    (tmp_path / "lm").write_text("\\data\\\n\\1-grams:\n-1 ana\n-1 zzz\n\\end\\\n")

    config = LexiconConfig(extra_words=tmp_path / "extra")
    add_words(tmp_path, tmp_path / "lexicon.txt", tmp_path, tmp_path / "lm", config)

    said = {word: "".join(phones) for word, phones in Dictionary.read(tmp_path / "dict").lexicon}
    assert said == {
        "más": "más",
        "한": "han",
        "か": "ka",
        "sam": "sam",
        "ok": "ha",
        "ana": "ana",
    }


def test_missing_words_are_reported_and_too_many_refused(tmp_path, capsys):
    (tmp_path / "lexicon").write_text("A AH\n")
    (tmp_path / "text").write_text("u1 A A A B\n")
    paths = [tmp_path / name for name in ("lexicon", "dict", "text")]
    prepare_dict(tmp_path, *paths, LexiconConfig())
    assert "25.0% of the words are not in the lexicon, mostly B" in capsys.readouterr().out

    (tmp_path / "text").write_text("u1 a a\n")
    with pytest.raises(InputError, match=r"100.0% .* is the case the same"):
        prepare_dict(tmp_path, *paths, LexiconConfig())


ARPABET = ["AA", "B", "D", "IY", "K", "L", "M", "OW"]


def test_a_name_in_a_list_of_words_is_not_read_as_phones(tmp_path):
    text = "Café\nVitamin D\nHong Kong\nMalcolm X\nKaldi K AA L D IY\nEau OW\nmmm\tM\n"
    (tmp_path / "words").write_text(text)
    entries, bare = read_word_list(tmp_path / "words", ARPABET)
    assert [*map(" ".join, bare.values())] == text.split("\n")[:4]
    assert [entry.word for entry in entries] == ["Eau", "Kaldi", "mmm"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("vitamin D", "may be a name"),
        ("Kaldi K AA7 L D IY0", "'AA7'"),
        ("Kaldi k aa l d iy", "'k'"),
    ],
)
def test_a_doubtful_line_in_a_list_of_words_is_named(tmp_path, line, problem):
    (tmp_path / "words").write_text(f"Lantern\n{line}\n")
    with pytest.raises(InputError, match=f"words:2: .*{problem}"):
        read_word_list(tmp_path / "words", ARPABET)
