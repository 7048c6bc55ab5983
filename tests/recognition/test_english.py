"""The starter model, on real speech: recognising, and aligning loose transcripts."""

import json
import shutil
from pathlib import Path

import numpy as np
import pysubs2
import pytest
import soundfile
from playwright.sync_api import sync_playwright

from benchmarks.loose_transcript import RATE, Faults, join, mark
from chainlab import ChainlabError, Recognizer
from chainlab.alignment.aligner import Aligner
from chainlab.audio.reading import find_audio, read_signal
from chainlab.audio.source import AudioSource
from chainlab.audio.waveforms import source_of
from chainlab.bundle.opening import STARTER_ARCHIVE, open_bundle
from chainlab.bundle.starter import STRESSED_LEXICON
from chainlab.config.loading import load_config
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.kaldi.data_dir import Utterance, read_data_dir
from chainlab.search.vocabulary import Vocabulary
from chainlab.steps.custom_data import prepare
from prerequisites import require
from speech import error_rate


@pytest.fixture(scope="module")
def english():
    return Recognizer.load("english", second_pass=False)


@pytest.fixture(scope="module")
def clips(shared):
    dev = read_corpus(shared / "corpora/librispeech/dev")[1]
    return sorted(dev, key=lambda each: each.id)


@pytest.fixture
def talk(clips, tmp_path):
    """Two minutes. Its transcript lacks 15 s of them, and has two sentences of other speech."""
    faults = Faults(15, [clips[-1].words, clips[-9].words])
    return join(clips[:18], faults, tmp_path / "talk.wav")


def test_it_is_small():
    assert STARTER_ARCHIVE.stat().st_size <= 20_000_000


@pytest.mark.parametrize(("rate", "most"), [(16000, 12), (8000, 16)])
def test_it_recognises_speakers_that_it_never_heard(english, clips, rate, most):
    some = clips[::6]
    heard = {x.id: english.transcribe(read_signal(source_of(x), rate), rate) for x in some}
    assert error_rate(some, {key: each.text.split() for key, each in heard.items()}) < most


def test_it_hears_no_words_in_noise_but_hears_faint_speech_after_it(english, clips, shared):
    files = find_audio(shared / "corpora/noise")[:10:2]
    noise = np.concatenate([read_signal(AudioSource.of_file(path), RATE) for path in files])
    speech = read_signal(source_of(clips[0]), RATE) / 30
    words = english.transcribe(np.concatenate([noise, np.zeros(RATE), speech]), RATE).words
    assert words[0].start > len(noise) / RATE
    assert error_rate(clips[:1], {clips[0].id: [word.text for word in words]}) < 30


def test_its_lexicon_keeps_the_marks_of_stress():
    lines = open_bundle(Path("english")).file(STRESSED_LEXICON).read_text("utf-8").splitlines()
    assert {"INSIGHT IH1 N S AY2 T", "INCITE IH2 N S AY1 T"} <= {*lines}


def test_it_pronounces_new_words_with_no_download_and_no_training(tmp_path, monkeypatch):
    bundle = open_bundle(Path("english"))
    (tmp_path / "words").write_text("ZYLKA  Z IH1 L K AH0\n")
    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "cache"))
    vocabulary = Vocabulary(bundle, tmp_path / "words")

    found = vocabulary.pronounce(["BLIMPING", "ZYLKA"])

    said = [" ".join(map(vocabulary.phone_names.get, way)) for (way,) in found.values()]
    assert said == ["B L IH M P IH NG", "Z IH L K AH"] and not (tmp_path / "cache").exists()


def test_it_recognises_words_that_are_cut_out_tightly(english, clips):
    audio = read_signal(source_of(clips[0]), RATE)
    words = [
        x for x in english.align(audio, " ".join(clips[0].words), RATE).words if len(x.text) > 4
    ]
    cuts = (audio[round(x.start * RATE) : round(x.end * RATE)] for x in words)
    right = [
        english.transcribe(cut, RATE).text == x.text for x, cut in zip(words, cuts, strict=True)
    ]
    assert len(right) >= 4 and np.mean(right) >= 0.5


def test_a_bundle_of_its_name_comes_first(bundle, tiny_run, tmp_path, monkeypatch):
    shutil.copytree(bundle, tmp_path / "english")
    monkeypatch.chdir(tmp_path)
    assert Recognizer.load("english")._rate == 8000


@pytest.mark.parametrize(("wrong_share", "separator"), [(0, "\n"), (0, " "), (0.1, "\n")])
def test_a_loose_transcript(english, clips, tmp_path, wrong_share, separator):
    faults = Faults(15, [clips[-1].words, clips[-9].words], wrong_share)
    made = join(clips[:18], faults, tmp_path / "talk.wav")

    found = english.align(tmp_path / "talk.wav", made.text(separator))

    marks = mark(made, found)
    assert marks.within >= 0.98 and marks.false_words_timed == 0 and marks.hole_reported > 0.85
    assert marks.false_sentences_reported == marks.false_sentences >= 1
    assert marks.wrong_words_flagged > 0.7
    times = [time for phone in found.phones for time in (phone.start, phone.end)]
    assert times == sorted(times) and len({round(100 * time) % 2 for time in times}) == 2


def test_a_transcript_of_other_audio_is_refused_unless_it_is_forced(english, clips):
    audio, text = read_signal(source_of(clips[0]), RATE), " ".join(clips[40].words[:8])
    with pytest.raises(ChainlabError, match="do not fit the audio"):
        english.align(audio, text, RATE)
    forced = english.align(audio, text, RATE, verbatim=True).words
    assert " ".join(word.text for word in forced) == text
    assert np.mean([word.confidence for word in forced]) < 0.4


def write_late_subtitles(talk, path):
    subtitles = pysubs2.SSAFile()
    for number, line in enumerate(talk.lines):
        text = " ".join(line.words).capitalize() + "."
        subtitles.append(pysubs2.SSAEvent(3000 * number, 3000 * number + 2000, text))
    subtitles.save(path)


def test_subtitles_are_timed_again(chainlab, talk, tmp_path):
    write_late_subtitles(talk, tmp_path / "talk.srt")

    said = chainlab("align", "english", tmp_path / "talk.wav", "--output-dir", tmp_path).err

    cues = pysubs2.load(tmp_path / "talk.aligned.srt")
    assert "not spoken" in said and "not in the transcript" in said
    for cue, line in zip(cues, talk.lines, strict=True):
        assert cue.text == " ".join(line.words).capitalize() + "."
        if line.span:
            assert line.span[0] <= cue.start / 1000 < cue.end / 1000 <= line.span[1] + 0.05


def write_clip(clip, path):
    soundfile.write(path, read_signal(source_of(clip), RATE), RATE)
    path.with_suffix(".txt").write_text(" ".join(clip.words))


@pytest.fixture
def corpus(clips, tmp_path):
    """With a clip each for dev and test, and no training speech yet."""
    for name in ("train", "dev", "test"):
        (tmp_path / "corpus" / name).mkdir(parents=True)
    write_clip(clips[50], tmp_path / "corpus/dev/a.wav")
    write_clip(clips[51], tmp_path / "corpus/test/a.wav")
    return tmp_path / "corpus"


def test_stage_0_aligns_again_only_what_has_changed(corpus, clips, tmp_path, monkeypatch):
    for name, own in (("a", clips[:5]), ("b", clips[5:10])):
        made = join(own, Faults(0, []), corpus / f"train/{name}.wav")
        (corpus / f"train/{name}.txt").write_text(made.text())
    for number, clip in enumerate(clips[10:15]):  # a training set needs ten utterances
        write_clip(clip, corpus / f"train/{number}.wav")
    settings = json.dumps({"dir": str(corpus), "cut_over": 20})
    aligned, align = [], Aligner.align

    def counted(self, blocks, lines, **options):
        aligned.append(lines[1])
        return align(self, blocks, lines, **options)

    def run():
        aligned.clear()
        prepare(tmp_path / "data", load_config(assignments=[f"corpus={settings}"]))
        return [(each.span, each.words) for each in read_data_dir(tmp_path / "data/train")]

    monkeypatch.setattr(Aligner, "align", counted)
    first, count = run(), len(aligned)
    assert count >= 2 and run() == first and not aligned

    (corpus / "train/b.txt").write_text(f"{made.text()} Amen")
    run()
    assert len(aligned) == 1 and aligned[0].endswith("Amen")
    assert len(list((tmp_path / "data/.cuts").iterdir())) == count


@pytest.mark.parametrize("suffix", [".txt", ".srt"])
def test_stage_0_cuts_a_long_recording(talk, corpus, tmp_path, capsys, suffix):
    audio = (tmp_path / "talk.wav").rename(corpus / "train/talk.wav")
    if suffix == ".txt":
        audio.with_suffix(suffix).write_text(talk.text())
    else:
        write_late_subtitles(talk, audio.with_suffix(suffix))
    settings = {"dir": str(corpus), "cut_over": 60, "retime": suffix == ".srt"}

    prepare(tmp_path / "data", load_config(assignments=[f"corpus={json.dumps(settings)}"]))

    pieces = read_data_dir(tmp_path / "data/train")
    kept = " ".join(word for each in pieces for word in each.words).split()
    said = [word for line in talk.lines if line.span for word in line.words]
    assert error_rate([Utterance("all", "", "", tuple(said))], {"all": kept}) < 10
    for _, start, end, _ in (each.span for each in pieces):
        assert end - start < 20 and (end < talk.hole[0] + 0.3 or start > talk.hole[1] - 0.3)
    assert "1 long recording(s), kept" in capsys.readouterr().out


def test_the_page_plays_a_doubtful_place_and_shows_text_as_text(chainlab, talk, tmp_path):
    require(browser := shutil.which("chromium"), "needs Chromium")
    false = next(line for line in talk.lines if not line.span)
    false.words[3:3] = ['<img src=x onerror="document.title=1">', "&lt;"]
    audio = (tmp_path / "talk.wav").rename(tmp_path / "a #1? 100%.wav")
    audio.with_suffix(".txt").write_text(talk.text())
    chainlab("align", "english", audio, "--output-dir", tmp_path / "out")

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=browser).new_page()
        page.goto((tmp_path / "out" / f"{audio.stem}.aligned.html").as_uri())
        page.locator("tr", has_text="Not in the transcript").first.locator("button").click()
        page.wait_for_function("document.querySelector('audio').played.length")
        start = page.evaluate("document.querySelector('audio').played.start(0)")
        assert start == pytest.approx(talk.hole[0], abs=1.5)
        assert " ".join(false.words) in page.inner_text("table")
        assert not page.locator("img").count() and page.locator("#unplayable").is_hidden()
