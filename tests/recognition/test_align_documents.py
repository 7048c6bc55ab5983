"""`chainlab align english` on real speech, with the files of a podcaster and of a phonetician."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pysubs2
import pytest
import soundfile
from playwright.sync_api import sync_playwright
from praatio import textgrid
from pympi.Elan import Eaf

from chainlab import Recognizer
from chainlab.alignment import placement
from chainlab.alignment.anchors import find_anchors
from chainlab.audio.reading import read_signal
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.corpora.custom.pieces import cut_into_pieces
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules
from corpora import writing
from prerequisites import require

RATE = 16000


@pytest.fixture(scope="module")
def clips(shared):
    """The samples and the text of short ones."""
    dev = sorted(read_corpus(shared / "corpora/librispeech/dev")[1], key=lambda each: each.id)
    short = (each for each in dev if 8 <= len(each.words) <= 14)
    return [(read_signal(source_of(each), RATE), " ".join(each.words)) for each in short]


def record(path, *parts, channels=1):
    """Each part is a start, a clip and a channel. Returns their cues."""
    samples = np.zeros((round(RATE * (max(start for start, *_ in parts) + 8)), channels))
    for start, (own, _), channel in parts:
        samples[round(start * RATE) :][: len(own), channel] += own
    soundfile.write(path, samples / 2, RATE)
    return [(start, round(start + len(own) / RATE, 2), text) for start, (own, text), _ in parts]


@pytest.mark.parametrize("form", ["TextGrid", "eaf"])
def test_speakers_who_overlap_are_aligned_on_their_own_channels(chainlab, clips, tmp_path, form):
    cues = record(tmp_path / "a.wav", (1, clips[0], 1), (1.5, clips[-1], 0), channels=2)
    tiers = {"Ann": [cues[0], (8, 8.5, "[cough]")], "Bob": cues[1:]}
    (tmp_path / f"a.{form}").write_text((writing.eaf if form == "eaf" else writing.textgrid)(tiers))

    chainlab("align", "english", tmp_path / "a.wav", "--output-dir", tmp_path / "out", "--tier=*")

    grid = textgrid.openTextgrid(tmp_path / "out/a.TextGrid", includeEmptyIntervals=False)
    for name, (start, end, text) in zip(tiers, cues, strict=True):
        words = grid.getTier(f"{name} - words").entries
        assert [word.label for word in words] == text.split()
        assert start <= words[0].start < start + 0.8 and end - 0.8 < words[-1].end <= end
    found = json.loads((tmp_path / "out/a.aligned.json").read_text())["words"]
    assert np.mean([word["confidence"] for word in found]) > 0.85
    names = Eaf(str(tmp_path / "out/a.aligned.eaf")).tiers if form == "eaf" else grid.tierNames
    assert {"Ann", "Bob", "Ann - phones", "Bob - words"} <= set(names)


@pytest.mark.parametrize("form", ["TextGrid", "srt"])
@pytest.mark.parametrize("take", [0, 1, 2])
def test_given_times_choose_the_take(chainlab, clips, tmp_path, form, take):
    cues = record(tmp_path / "a.wav", *((start, clips[0], 0) for start in (1, 8, 15)))[take:][:1]
    content = writing.srt(cues) if form == "srt" else writing.textgrid({"text": cues})
    (tmp_path / f"a.{form}").write_text(content)
    chainlab("align", "english", tmp_path / "a.wav", "--output-dir", tmp_path, "--format=ctm")
    starts = list(map(float, (tmp_path / "a.words.ctm").read_text().split()[2::5]))
    assert cues[0][0] <= min(starts) and max(starts) < cues[0][1]


@pytest.mark.parametrize("form", ["vtt", "TextGrid"])
def test_times_that_are_far_off_are_mended(chainlab, clips, tmp_path, form):
    cues = record(tmp_path / "a.wav", (9, clips[0], 0), (16, clips[1], 0))
    early = [(start - 8, end - 8, f"<i>{x}</i>" if form == "vtt" else x) for start, end, x in cues]
    content = writing.vtt(early) if form == "vtt" else writing.textgrid({"text": early})
    (tmp_path / f"a.{form}").write_text(content)
    out = tmp_path / "out"

    chainlab("align", "english", tmp_path / "a.wav", "--output-dir", out, "--format=vtt")

    assert [path.name for path in out.glob("a.*")] == ["a.aligned.vtt"]
    assert ("align:start\n<i>" in (out / "a.aligned.vtt").read_text()) == (form == "vtt")
    assert [x.start / 1000 for x in pysubs2.load(out / "a.aligned.vtt")] == pytest.approx(
        [9.4, 16.4], abs=0.4
    )


def test_an_excerpt_is_not_scattered_over_what_resembles_it(clips):
    """Its first sentence is also said a while before."""
    order = [2, 3, 0, 4, 5, 6, 0, 1, *range(7, 16)]
    edges = np.cumsum([0, *(len(clips[n][0]) for n in order)]) / RATE
    audio, text = np.concatenate([clips[n][0] for n in order]), f"{clips[0][1]} {clips[1][1]}"
    words = Recognizer.load("english", second_pass=False).align(audio, text, RATE).words
    assert (
        len(words) == len(text.split()) and edges[6] <= words[0].start < words[-1].end <= edges[8]
    )


def test_verbatim_backs_out_of_a_false_anchor(clips, monkeypatch):
    def with_a_false_one(words, heard):
        first, *others = find_anchors(words, heard)
        return [first._replace(place=40), *(each for each in others if each.place > 40)]

    monkeypatch.setattr(placement, "find_anchors", with_a_false_one)
    audio, text = np.concatenate([x for x, _ in clips[:10]]), " ".join(x for _, x in clips[:10])
    words = (
        Recognizer.load("english", second_pass=False).align(audio, text, RATE, verbatim=True).words
    )
    assert [word.text for word in words] == text.split()
    assert np.mean([word.confidence for word in words]) > 0.85


@pytest.mark.parametrize(
    ("said", "written"),
    [("nine one one", "911"), ("nine eleven", "911"), ("oh point four", "0.4"), ("street", "St.")],
)
def test_the_audio_chooses_the_reading(tmp_path, said, written):
    require(shutil.which("espeak-ng"), "needs espeak-ng")
    sentence, audio = "We talked about the {} Paul, and then we went home.", tmp_path / "a.wav"
    subprocess.run(
        ["espeak-ng", "-ven-us", "-s150", "-w", audio, sentence.format(said)], check=True
    )
    found = Recognizer.load("english", second_pass=False).align(
        audio, sentence.format(written), verbatim=True
    )
    assert f"THE {said.upper()} PAUL" in " ".join(word.text for word in found.words)
    assert found.written[4].text == written
    learnt = " ".join(cut.text for cut in cut_into_pieces(found))
    assert Normaliser(TextRules("upper", language="en"))(learnt) == tuple(
        x.text for x in found.words
    )


def test_a_phonetician_corrects_a_guess_and_gets_stress_and_a_table(chainlab, clips, tmp_path):
    word = max(clips[0][1].split(), key=len)
    for name, text in {"good": clips[0][1].replace(word, f"{word}H"), "wrong": clips[1][1]}.items():
        record(tmp_path / f"{name}.wav", (0, clips[0], 0))
        (tmp_path / f"{name}.txt").write_text(text)
    out = tmp_path / "out"
    command = ("align", "english", tmp_path, "--output-dir", out, "--format=ctm", "--force")

    assert "guessed.txt" in chainlab(*command, status=1).err

    phones = (out / "good.phones.ctm").read_text().split()[4::5]
    assert all((phone[0] in "AEIOU") == (phone[-1] in "012") for phone in phones)
    with (out / "quality.tsv").open() as table:
        rows = list(csv.DictReader(table, dialect="excel-tab"))
    assert [(row["recording"], bool(row["error"])) for row in rows] == [
        ("wrong", True),
        ("good", False),
    ]
    assert (out / "guessed.txt").read_text().startswith(f"{word}H\t")

    last = clips[0][1].split()[-1]
    (out / "guessed.txt").write_text(corrected := f"{word}H\tZH UW2\n{last.lower()}  NG OY1\n")
    chainlab(*command, "--dictionary", out / "guessed.txt", "--verbatim", "--ipa")
    spoken = " ".join((out / "good.phones.ctm").read_text().split()[4::5])
    assert "ʒ ˌu" in spoken and spoken.endswith("ŋ ˈɔɪ")
    assert (out / "guessed.txt").read_text() == corrected


def test_the_page_has_paragraphs_speakers_and_a_doubtful_word_in_context(chainlab, clips, tmp_path):
    require(browser := shutil.which("chromium"), "needs Chromium")
    record(tmp_path / "a.wav", (0, clips[0], 0), (7, clips[1], 0))
    words = clips[1][1].split()
    words[4] = "<b>OBJECTION</b>"
    (tmp_path / "a.txt").write_text(f"Speaker 1: {clips[0][1]}\nSpeaker 2: {' '.join(words)}\n")
    chainlab("align", "english", tmp_path, "--output-dir", tmp_path, "--verbatim", "--format=html")

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=browser).new_page()
        page.goto((tmp_path / "a.aligned.html").as_uri())
        first, second = page.locator("#words p").all_inner_texts()
        assert first == f"Speaker 1: {clips[0][1]}" and second.startswith("Speaker 2: ")
        row = page.locator("tr", has=page.locator("mark", has_text="OBJECTION")).inner_text()
        assert f"{words[3]} OBJECTION {words[5]}" in row


def test_a_listeners_channel_harms_no_other(chainlab, clips, tmp_path):
    cues = record(tmp_path / "a.wav", (1, clips[0], 0), (7, clips[1], 1), channels=2)
    tiers = {"Ann": cues[:1], "Bob": [(*cues[1][:2], "[laughs]")]}
    (tmp_path / "a.TextGrid").write_text(writing.textgrid(tiers))
    chainlab("align", "english", tmp_path / "a.wav", "--output-dir", tmp_path / "out", "--tier=*")
    grid = textgrid.openTextgrid(tmp_path / "out/a.TextGrid", includeEmptyIntervals=False)
    assert [word.label for word in grid.getTier("Ann - words").entries] == cues[0][2].split()
