from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.corpora.custom.layouts import read_corpus
from chainlab.errors import ChainlabError, InputError
from chainlab.transcripts.timed.formats import read_timed
from chainlab.transcripts.timed.tiers import UnclearTiers
from corpora.writing import eaf, srt, textgrid, vtt, write_files

ANN = [(0, 2, "good morning to you"), (5, 7, "how are you")]
BOB = [(1.5, 4, "and to you")]
FRENCH = [(0, 2, "bonjour à vous"), (5, 7, "ça va")]


@pytest.fixture
def read(tmp_path):
    def read(name, content, tiers=()):
        write_files(tmp_path, {name: content})
        return [cue[:4] for cue in read_timed(tmp_path / name, Path("a.wav"), tiers).cues]

    return read


def spoken(cues, speaker=""):
    return [(*cue, speaker) for cue in cues]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n\n"])
def test_subtitles_as_people_save_them(read, encoding, ending):
    cues = [(1, 2.5, "café\n1984"), (3, 4, "7")]
    saved = srt(cues).replace("\n", ending).rstrip().encode(encoding)
    assert read("a.srt", saved) == spoken([(1, 2.5, "café 1984"), (3, 4, "7")])


@pytest.mark.parametrize(
    ("shown", "text", "speaker"),
    [
        ('{\\an8}<i>Tom</i> <font color="#fff">&amp; I</font>', "Tom & I", ""),
        ("<v.loud Ann Lee>so<00:00:01.500><c> it is</c></v>", "so it is", "Ann Lee"),
        (">> ANN: so it is", "so it is", "ANN"),
        ("[SPEAKER_01]: so\nit is", "so it is", "SPEAKER_01"),
        ("- So.\n- It is.", "So. It is.", ""),
        ("He said: so it is", "He said: so it is", ""),
    ],
)
def test_styling_and_labels_are_not_speech(read, shown, text, speaker):
    assert read("a.vtt", vtt([(1, 2, shown)])) == [(1, 2, text, speaker)]


@pytest.mark.parametrize(
    "shown",
    [
        [
            (0, 2, " \na<00:00:01.000><c> b</c>"),
            (2, 2.01, "a b\n "),
            (2.01, 4, "a b\nc<00:00:03.000><c> d</c>"),
            (4, 4.01, "c d\n "),
            (4.01, 6, "c d\ne f"),
        ],
        [(0, 2, "a b"), (2, 4, "a b\nc d"), (4, 6, "c d\ne f")],
        [(0, 4, "a b"), (2, 6, "c d"), (4, 6, "e f")],
    ],
)
def test_automatic_captions_give_each_word_once(read, shown):
    cues = [(round(start), round(end), text) for start, end, text, _ in read("a.vtt", vtt(shown))]
    assert cues == [(0, 2, "a b"), (2, 4, "c d"), (4, 6, "e f")]


def test_someone_who_repeats_themselves_is_believed(read):
    cues = [(n, n + 1, text) for n, text in enumerate(["no", "no", "I said", "so", "twice"])]
    assert read("a.srt", srt(cues)) == spoken(cues)


@pytest.mark.parametrize(("name", "save"), [("a.TextGrid", textgrid), ("a.eaf", eaf)])
def test_tiers(read, name, save):
    both = sorted(spoken(ANN, "Ann") + spoken(BOB, "Bob"))
    assert read(name, save({"tx@Ann": ANN, "ft@Ann": FRENCH, "tx@Bob": BOB})) == both
    assert read(name, save({"Ann": ANN, "Bob": BOB, "Free translation": FRENCH})) == both
    unclear = save({"Ann": ANN, "French": FRENCH})
    with pytest.raises(UnclearTiers, match=r"'Ann' and 'French' .*corpus\.tiers"):
        read(name, unclear)
    assert read(name, unclear, ["a*"]) == spoken(ANN, "Ann")


def test_an_aligners_words_are_joined_up_to_each_pause(read):
    words = [(0, 0.5, "a"), (0.5, 1, "b"), (1, 2, "sil"), (2, 2.5, "c")]
    grid = textgrid({"words": words, "phones": [(0, 0.2, "EY")]})
    assert read("a.TextGrid", grid) == spoken([(0, 1, "a b"), (2, 2.5, "c")])


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        (
            "a.srt",
            srt(ANN).replace("--> 00:00:07,000", "--> soon"),
            r"a\.srt:6: expected two times",
        ),
        ("a.srt", "just text", "has no line of times"),
        ("a.TextGrid", textgrid({"a": ANN})[:-220], "not a whole TextGrid"),
        ("a.eaf", eaf({"a": ANN})[:-100], "not a whole ELAN file"),
    ],
    ids=["timing", "text", "textgrid", "elan"],
)
def test_a_fault_is_placed(read, name, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(name, content)


def test_speaker_1_is_someone_else_in_each_recording(tmp_path):
    subtitles = vtt([(0, 1, "<v Speaker 1>hello"), (1, 2, "<v Ann>hello")])
    write_files(tmp_path, {f"{n}{suffix}": subtitles for n in "ab" for suffix in (".vtt", ".mp4")})
    speakers = {each.speaker for each in read_corpus(tmp_path)[1]}
    assert speakers == {"Ann", "a-Speaker_1", "b-Speaker_1"}


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.sampled_from(
        [
            ("a.srt", srt(ANN)),
            ("a.vtt", vtt(ANN)),
            ("a.textgrid", textgrid({"a": ANN})),
            ("a.textgrid", textgrid({"a": ANN}, short=True)),
            ("a.eaf", eaf({"a": ANN}, translated="a")),
        ]
    ),
    st.floats(0, 1),
    st.integers(0, 30),
    st.text('\n "-:<>1a', max_size=4),
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, file, where, lost, put):
    (name, text), folder = file, tmp_path_factory.mktemp("damaged")
    place = int(where * len(text))
    write_files(folder, {name: text[:place] + put + text[place + lost :]})
    try:
        cues = read_timed(folder / name, Path("a.wav")).cues
    except ChainlabError as error:
        assert name in str(error)
    else:
        assert all(name in cue.place for cue in cues)
