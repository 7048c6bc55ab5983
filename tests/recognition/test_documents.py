"""A transcript's own file comes back with nothing changed but times and added tiers."""

import re
from xml.etree import ElementTree

import pysubs2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from praatio import textgrid
from pympi.Elan import Eaf

from chainlab.alignment.script import Script
from chainlab.text.normalisation import Normaliser
from chainlab.text.readings import other_readings
from chainlab.text.rules import TextRules
from chainlab.transcripts.subtitles.cues import make_cues
from chainlab.transcripts.timed.added_tiers import elan_with, textgrid_with
from chainlab.transcripts.timed.retiming import retimed
from chainlab.transcripts.timed.subtitles import read_subtitles
from chainlab.transcripts.words import Word
from corpora import writing

quick = settings(
    max_examples=30,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
PARTS = [
    "<i>so</i>",
    "{\\an8}",
    "- no",
    "ANN:",
    "♪",
    "[door]",
    "Q1",
    "你好",
    '"a" & b',
    "at 10:30",
    "x\ny",
]
texts = st.lists(
    st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map(" ".join), min_size=1, max_size=6
)
TIME = r"\d*:?\d+:\d\d[.,]\d+"


def spaced(lines):
    return [(3 * number + 1, 3 * number + 3, text) for number, text in enumerate(lines)]


def substation(cues):
    document = pysubs2.SSAFile()
    document += (pysubs2.SSAEvent(1000 * a, 1000 * b, x.replace("\n", "\\N")) for a, b, x in cues)
    return document.to_string("ass")


@quick
@given(
    texts,
    st.sampled_from(["srt", "vtt", "ass"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_subtitles_change_only_in_their_times(tmp_path, lines, form, newline, encoding):
    cues, path = spaced(lines), tmp_path / f"talk.{form}"
    content = {"srt": writing.srt, "vtt": writing.vtt, "ass": substation}[form](cues)
    path.write_text(content, encoding, newline=newline)
    said = read_subtitles(path).cues[::2]

    result = retimed(
        path, {int(x.place.split(":")[-1]): (x.start + 0.5, x.end + 0.5) for x in said}
    )

    assert re.split(TIME, result.removeprefix("\ufeff")) == re.split(
        TIME, content.replace("\n", newline)
    )
    events = pysubs2.SSAFile.from_string(result.replace("\r", ""), form)
    shift = 500 * bool(said)
    assert [(x.start, x.end) for x in events] == [
        (1000 * a + shift, 1000 * b + shift) for a, b, _ in cues
    ]


def test_a_word_time_within_a_cue_moves_with_it(tmp_path):
    (path := tmp_path / "a.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:03.000\na <00:02.000>b\n")
    assert retimed(path, {3: (5, 9)}) == "WEBVTT\n\n00:05.000 --> 00:09.000\na <00:07.000>b\n"


@quick
@given(texts, st.booleans())
def test_a_textgrid_keeps_its_tiers_and_gets_ours(tmp_path, lines, short):
    cues, path = spaced(lines), tmp_path / "talk.TextGrid"
    path.write_text(content := writing.textgrid({"Ann": cues, "words": cues}, short=short))
    words = [Word(text, start + 0.25, end) for start, end, text in cues]

    path.write_text(result := textgrid_with(path, {"words": words, "phones": words[:1]}))

    assert result.startswith(re.sub(r"(<exists>\s+(size = )?)2", r"\g<1>4", content))
    grid = textgrid.openTextgrid(path, includeEmptyIntervals=False)
    assert grid.tierNames == ("Ann", "words", "words 2", "phones")
    assert list(map(tuple, grid.getTier("words 2").entries)) == [
        (x.start, x.end, x.text) for x in words
    ]


@quick
@given(texts, st.sampled_from([0, 0.5]))
def test_an_elan_file_keeps_its_tiers_and_gets_ours(tmp_path, lines, origin):
    cues, path = spaced(lines), tmp_path / "talk.eaf"
    path.write_text(content := writing.eaf({"Ann": cues}, translated="Ann"))
    words = [Word(text, start + origin, end + origin) for start, end, text in cues]

    path.write_text(result := elan_with(path, {"Ann - words": words}, origin))

    found = Eaf(str(path)).get_annotation_data_for_tier("Ann - words")
    assert found == [(1000 * start, 1000 * end, text) for start, end, text in cues]
    root = ElementTree.fromstring(result)
    ids = [each.get("ANNOTATION_ID") for each in root.findall(".//*[@ANNOTATION_ID]")]
    assert len(set(ids)) == len(ids)
    del root[-2:], root.find("TIME_ORDER")[-2 * len(words) :]
    assert ElementTree.tostring(root) == ElementTree.tostring(ElementTree.fromstring(content))


def cues_of(lines, language):
    script = Script(lines, Normaliser(TextRules("lower", language=language)))
    timed = {n: Word(word, n / 5, (n + 1) / 5) for n, word in enumerate(script.words)}
    words = list(script.as_written(timed))
    breaks = {n for n in range(1, len(words)) if words[n].paragraph != words[n - 1].paragraph}
    return [" ".join(cue.lines) for cue in make_cues(words, 60, breaks)], words


def test_a_plain_transcripts_subtitles_keep_its_spelling_paragraphs_and_speakers():
    lines = {1: "Speaker 1: in Q1 we", 2: "won", 3: "Speaker 2: good", 5: "and now"}
    cues, words = cues_of(lines, "en")
    assert cues == ["in Q1 we won", "good", "and now"]
    assert [word.speaker for word in words] == ["Speaker 1"] * 4 + ["Speaker 2"] * 3
    assert cues_of({1: "我们今天去北京。"}, "zh")[0] == ["我们今天去北京。"]


@pytest.mark.parametrize(
    ("written", "some"),
    [
        ("0.4,", {"zero point four", "oh point four", "point four"}),
        ("911", {"nine one one", "nine eleven", "nine hundred and eleven"}),
        ("(1205)", {"twelve oh five", "one two oh five", "a thousand two hundred and five"}),
        ("St.", {"saint", "street"}),
    ],
)
def test_other_readings(written, some):
    assert some <= {" ".join(each.split()) for each in other_readings(written, "en")}
    assert not other_readings(f"${written}x", "en") and not other_readings(written, None)
