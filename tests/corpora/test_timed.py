import re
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


@pytest.mark.parametrize("numbers", [("", "", ""), ("1\n", "", "3\n"), ("", "2\n", "3\n")])
def test_a_subtitle_that_is_only_a_number_is_not_the_next_ones_number(read, numbers):
    cues = [(1, 2, "1984"), (3, 4, "room\n2"), (5, 6, "end")]
    saved = "".join(
        n + srt([cue]).removeprefix("1\n").strip() + "\n\n"
        for n, cue in zip(numbers, cues, strict=True)
    )
    assert read("a.srt", saved) == spoken([(1, 2, "1984"), (3, 4, "room 2"), (5, 6, "end")])


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("Start, End, Name, Text", "0:00:01.00,0:00:02.50,Ann,so, it is"),
        ("Layer, End, Start, Actor, Style, Text", "0,0:00:02.50,0:00:01.00,Ann,Sign,so, it is"),
        ("Start, Text, End, Name", "0:00:01.00,so, it is,0:00:02.50,Ann"),
    ],
)
def test_substation_events_are_read_by_their_own_format(read, names, values):
    styles = "[V4+ Styles]\nFormat: Name, Bold, Fontname\nStyle: Sign,0,Arial\n"
    saved = f"{styles}[Events]\nFormat: {names}\nComment: {values}\nDialogue: {values}\n"
    assert read("a.ass", saved) == [(1, 2.5, "so, it is", "Ann")]
    with pytest.raises(InputError, match=rf"a\.ass:8: expected {names}"):
        read("a.ass", saved + "Dialogue: soon\n")


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize(("start", "meant"), [(6.25e-05, 6.25e-05), (1e-05, 1e-05), (-0.5, 0)])
def test_a_textgrid_time_may_have_an_exponent_or_a_sign(read, start, meant, short):
    text = 'she said "1e-05" or -3'
    grid = textgrid({"text": [(start, 2, text)]}, short=short)
    assert read("a.TextGrid", grid) == [(meant, 2, text, "")]


def linked_to(media):
    links = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///{name}" TIME_ORIGIN="{origin}"/>'
        for name, origin in media.items()
    )
    return re.sub("<MEDIA_DESCRIPTOR[^>]*>", links, eaf({"Ann": ANN}))


@pytest.mark.parametrize(
    "media",
    [
        {"a.wav": 3000, "a.flac": 0},
        {"A.WAV": 3000, "b.wav": 0},
        {"a.mp4": 3000, "b.wav": 0},
        {"ZOOM0001.WAV": 3000},
        {"camera.mp4": 0, "ZOOM0001.WAV": 3000},
    ],
)
def test_elans_time_origin_is_that_of_the_linked_file_most_like_the_audio(read, media):
    assert [cue[:2] for cue in read("a.eaf", linked_to(media))] == [(3, 5), (8, 10)]


def test_a_time_origin_that_could_be_either_of_two_is_refused(read):
    with pytest.raises(InputError, match=r"left\.wav and right\.wav.*link it"):
        read("a.eaf", linked_to({"left.wav": 3000, "right.wav": 0}))


def test_elans_subdivisions_share_the_times_around_them_and_keep_their_order(read):
    def tier(name, parent, kind, annotations):
        body = "".join(
            f'<ANNOTATION><{kind} ANNOTATION_ID="{text}1" {links}>'
            f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{kind}></ANNOTATION>"
            for text, links in annotations.items()
        )
        return f'<TIER LINGUISTIC_TYPE_REF="x" PARENT_REF="{parent}" TIER_ID="{name}">{body}</TIER>'

    spans = {
        "morning": ("u1", "t3"),
        "good": ("ts1", "u1"),
        "you": ("u2", "ts2"),
        "to": ("t3", "u2"),
    }
    timed = {text: f'TIME_SLOT_REF1="{a}" TIME_SLOT_REF2="{b}"' for text, (a, b) in spans.items()}
    symbolic = {
        "ing": 'ANNOTATION_REF="morning1" PREVIOUS_ANNOTATION="morn1"',
        "morn": 'ANNOTATION_REF="morning1"',
        "well": 'ANNOTATION_REF="good1"',
    }
    slots = '<TIME_SLOT TIME_SLOT_ID="u1"/><TIME_SLOT TIME_SLOT_ID="u2"/>'
    slots += '<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="1200"/></TIME_ORDER>'
    tiers = tier("words", "Ann", "ALIGNABLE_ANNOTATION", timed)
    tiers += tier("parts", "words", "REF_ANNOTATION", symbolic)
    saved = eaf({"Ann": ANN}).replace("</TIER>", "</TIER>" + tiers).replace("</TIME_ORDER>", slots)
    assert read("a.eaf", saved) == spoken(ANN, "Ann")
    assert read("a.eaf", saved, ["words"]) == spoken([(0, 1.2, "good morning"), (1.2, 2, "to you")])
    assert [cue[:3] for cue in read("a.eaf", saved, ["parts"])] == [(0, 1.2, "well morn ing")]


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
            ("a.ass", "[Events]\nFormat: End, Start, Text\nDialogue: 0:00:02.00,0:00:01.00,so\n"),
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
