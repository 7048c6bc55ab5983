"""Where subtitles break, how long they stay, and what players make of their files."""

import io
import random
from itertools import pairwise

import av
import pytest
import srt

from chainlab.alignment.script import Script
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules
from chainlab.text.width import display_width
from chainlab.transcripts.subtitles.cues import Cue, make_cues
from chainlab.transcripts.subtitles.formats import as_srt, as_vtt
from chainlab.transcripts.words import Word

MARKUP = ["a < b & c > d", "<i>R&D</i> &lt; <UNK>", r"{\an8} C:\New", "0:00:20,000 --> 0:00:21,000"]


def spoken(text, columns_per_second=14):
    """`|` is a pause of 0.6 s, and `_` a space within a word."""
    words, now = [], 0.0
    for token in text.split():
        end = now + (0.6 if token == "|" else (display_width(token) + 1) / columns_per_second)
        words += [] if token == "|" else [Word(token.replace("_", " "), now, end)]
        now = end
    return words


def shown(words):
    return [" / ".join(cue.lines) for cue in make_cues(words, words[-1].end + 5)]


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        (
            "We have finished the work. Nobody has seen it yet.",
            ["We have finished the work.", "Nobody has seen it yet."],
        ),
        ("No. Not at all.", ["No. Not at all."]),
        (
            "When the rain had stopped, we all walked back to the house.",
            ["When the rain had stopped, / we all walked back to the house."],
        ),
        (
            "Yesterday we finally met Dr. Mary Ann Jones outside her office.",
            ["Yesterday we finally met / Dr. Mary Ann Jones outside her office."],
        ),
        (
            "The firm earned just about $3_million during last summer.",
            ["The firm earned just / about $3 million during last summer."],
        ),
        (
            "SOMEBODY QUIETLY OPENED THE ENORMOUS WOODEN DOOR",
            ["SOMEBODY QUIETLY OPENED / THE ENORMOUS WOODEN DOOR"],
        ),
        (
            "WE HAVE FINISHED THE WORK | NOBODY HAS SEEN IT YET",
            ["WE HAVE FINISHED THE WORK", "NOBODY HAS SEEN IT YET"],
        ),
        (
            "今天 天气 非常 好， 我们 打算 一起 去 公园 里 散步 和 野餐。 你 想 跟 我们 去 吗？",
            ["今天天气非常好， / 我们打算一起去公园里散步和野餐。", "你想跟我们去吗？"],
        ),
        (
            "私 は 昨日 新しい コンピューター を 東京 の 店 で 買い まし た",
            ["私は昨日新しいコンピューターを / 東京の店で買いました"],
        ),
        ("오늘 날씨가 좋습니다", ["오늘 날씨가 좋습니다"]),
    ],
)
def test_where_cues_and_lines_break(text, cues):
    assert shown(spoken(text)) == cues


def test_a_word_wider_than_a_line_is_cut_only_where_its_script_allows():
    address = "example.org/" + "a" * 40
    assert shown([Word(address, 0, 4)]) == [address]
    assert shown([Word("一" * 14 + "，" + "二" * 14, 0, 5)]) == ["一" * 14 + "， / " + "二" * 14]


@pytest.mark.parametrize(
    ("words", "duration", "times"),
    [
        ([Word("Yes.", 2, 2.2)], 9, [(2, 3)]),
        ([Word("a" * 34, 2, 2.5)], 9, [(2, 4)]),
        ([Word("Yes.", 2, 2.2)], 2.5, [(2, 2.5)]),
        ([Word("Certainly.", 0, 2), Word("Tomorrow.", 2.5, 4)], 9, [(0, 2.42), (2.5, 4.3)]),
        ([], 9, []),
    ],
    ids=["a second", "17 columns a second", "the audio ends", "a small gap", "no words"],
)
def test_how_long_a_cue_stays(words, duration, times):
    assert [(cue.start, cue.end) for cue in make_cues(words, duration)] == times


@pytest.mark.parametrize("seed", range(60))
def test_any_speech_keeps_its_words_and_the_limits(seed):
    rng = random.Random(seed)
    tokens = [
        ["THE", "A", "HOUSE", "AND", "OF", "EXTRAORDINARILY", "I"],
        [
            "the",
            "Mr.",
            "Smith",
            "said,",
            "end.",
            "$3 million",
            "why?",
            "(so)",
            "!",
            "e\u0301te\u0301",
        ],
        ["我们", "的", "好，", "「東京」", "は", "コーヒー", "。", "iPhone", "3"],
    ][seed % 3]
    lengths = rng.choice([[0], [0.03, 0.1], [0, 0.2, 0.3, 0.6], [0.3, 9]])
    pauses = rng.choice([[0], [0] * 12 + [0.05, 0.4, 1, 3]])
    words, now = [], rng.choice([0, 1, 7200])
    for _ in range(rng.randrange(1, 120)):
        start = round(now + rng.choice(pauses), 2)
        words.append(Word(rng.choice(tokens), start, now := round(start + rng.choice(lengths), 2)))
    duration = max(now + rng.choice([0, 0.0004, 3]), 0.2)

    cues = make_cues(words, duration)

    waiting = words[::-1]
    for cue, next_start in zip(cues, [*(cue.start for cue in cues[1:]), duration], strict=True):
        assert len(cue.lines) in (1, 2) and all(0 < display_width(x) <= 42 for x in cue.lines)
        own, text = [], "".join("".join(cue.lines).split())
        while text:
            own.append(waiting.pop())
            word = own[-1].text.replace(" ", "")
            assert text.startswith(word)
            text = text.removeprefix(word)
        assert 0 <= cue.start < cue.end <= min(next_start, cue.start + 7.0001)
        assert cue.start == pytest.approx(own[0].start, abs=0.12 if 0 in lengths else 0)
        assert all(after.start - before.end <= 1.5 for before, after in pairwise(own))
        needed = max(1, sum(map(display_width, cue.lines)) / 17, own[-1].end - cue.start)
        assert cue.end >= min(cue.start + min(needed, 7), next_start - 0.08) - 0.002
    assert not waiting
    assert [each.content.split("\n") for each in srt.parse(as_srt(cues))] == [x.lines for x in cues]


def test_the_files_after_hours():
    cues = [Cue(["A", "B"], 7384.05, 7386.5)]
    assert as_srt(cues) == "1\n02:03:04,050 --> 02:03:06,500\nA\nB\n\n"
    assert as_vtt(cues) == "WEBVTT\n\n02:03:04.050 --> 02:03:06.500\nA\nB\n\n"


@pytest.mark.parametrize(("write", "form"), [(as_srt, "srt"), (as_vtt, "webvtt")])
def test_ffmpeg_takes_no_text_for_markup(write, form):
    content = write([Cue([text], n, n + 0.5) for n, text in enumerate(MARKUP)]).encode()
    with av.open(io.BytesIO(content), format=form) as container:
        packets = [packet for packet in container.demux() if packet.size]
        events = [each.ass.decode() for packet in packets for each in packet.decode()]
    texts = [event.split(",", 8)[-1].replace("\u2060", "") for event in events]
    # FFmpeg gives SubStation events, in which it may escape braces.
    assert [
        text.replace(r"\{{}", "{").replace(r"\{", "{").replace(r"\}", "}") for text in texts
    ] == MARKUP


@pytest.mark.parametrize(
    ("language", "space", "sentences"),
    [
        ("zh", "", ["他说：“今天天气非常好。”", "我们打算一起去公园散步。"]),
        ("fr", " ", ["« Est-ce que tu viens demain ? »", "Mais oui, je viens avec toi !"]),
        ("de", " ", ["»Kommst du morgen mit?«", "Ja, ich komme sehr gern."]),
    ],
)
def test_an_aligned_transcript_keeps_its_marks_and_breaks_at_them(language, space, sentences):
    script = Script({1: space.join(sentences)}, Normaliser(TextRules("lower", language=language)))
    timed = {n: Word(word, n / 3, (n + 1) / 3) for n, word in enumerate(script.words)}
    assert shown([*script.as_written(timed)]) == sentences
