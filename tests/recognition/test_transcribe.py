import json
import os
import shutil

import numpy as np
import pytest
import soundfile
import soxr
import srt

from chainlab.files.text import write_lines
from chainlab.scoring.error_rate import count_errors
from chainlab.transcripts.recordings import find_recordings
from jobs.processes import succeed
from prerequisites import require
from speech import RATE, best_learnt, error_rate, join_with_gaps, learnt, parse_text


@pytest.fixture(scope="module")
def utterance(tiny_run, bundle):
    return best_learnt(tiny_run, bundle)


def test_the_words_do_not_depend_on_the_jobs_or_on_other_files(chainlab, bundle, tiny_run):
    together = chainlab("transcribe", bundle, tiny_run / "data/train", "--nj=2").out
    assert error_rate(learnt(tiny_run), parse_text(together)) < 10
    files = [each.audio for each in learnt(tiny_run)[::-7]]
    apart = chainlab("transcribe", "--nj=1", bundle, *files).out
    assert list(parse_text(apart).values()) == list(parse_text(together).values())[::-7]


def test_bad_files_are_reported_and_the_rest_are_done(chainlab, bundle, utterance, tmp_path):
    samples = soundfile.read(utterance.audio)[0]
    (tmp_path / "in").mkdir()
    for name, rate in {"a.flac": 48000, "in/b $(x).MP3": 22050, "c.ogg": 16000}.items():
        soundfile.write(tmp_path / name, soxr.resample(samples, RATE, rate), rate)
    whole = (tmp_path / "a.flac").read_bytes()
    (tmp_path / "b-cut.flac").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "b-empty.wav").touch()

    result = chainlab("transcribe", bundle, tmp_path, tmp_path / "gone.wav", status=1)

    assert_mostly_heard(result.out, ("a", "c", "in/b_$(x)"), utterance.words)
    for part in ("b-cut.flac is truncated", "b-empty.wav is", "gone.wav cannot", "3 of 6 failed"):
        assert part in result.err


@pytest.mark.parametrize("command", ["transcribe", "align"])
def test_a_result_that_cannot_be_written_is_named_and_the_rest_are_done(
    chainlab, bundle, utterance, tmp_path, command
):
    long = "b" * 251
    for name in ("a", long, "c"):
        shutil.copy(utterance.audio, tmp_path / f"{name}.wav")
        (tmp_path / f"{name}.txt").write_text(" ".join(utterance.words))
    (out := tmp_path / "out").mkdir()
    (out / ("a.json" if command == "transcribe" else "a.aligned.json")).symlink_to("/dev/full")
    options = ["--output-dir", out, *(["--format", "json"] if command == "transcribe" else [])]

    errors = chainlab(command, bundle, tmp_path, *options, status=1).err.splitlines()

    assert f"{out}/a." in errors[0] and "the disk is full" in errors[0]
    assert f"{out}/{long}." in errors[1] and "shorter name" in errors[1]
    written = [path.name for path in out.iterdir() if path.is_file() and path.stem != "quality"]
    assert len(written) == (1 if command == "transcribe" else 6)
    assert all(name.startswith("c.") for name in written)


def test_a_track_is_named_and_can_be_chosen(chainlab, bundle, utterance, tmp_path, caplog):
    require(shutil.which("ffmpeg"), "needs ffmpeg")
    tracks = ["-map", "0", "-map", "0", "-filter:a:0", "volume=0", "-c:a", "flac"]
    succeed(["ffmpeg", "-i", utterance.audio, *tracks, talk := tmp_path / "talk.mka"])
    assert parse_text(chainlab("transcribe", bundle, talk).out) == {"talk": [*utterance.words]}
    assert "reading track 1" in caplog.text
    assert chainlab("transcribe", bundle, talk, "--track", "0").out == "talk\t\n"


def test_m4a_and_webm_are_read(chainlab, bundle, utterance, tmp_path):
    require(shutil.which("ffmpeg"), "needs ffmpeg")
    succeed(["ffmpeg", "-i", utterance.audio, "-ar", "44100", "-ac", "2", tmp_path / "memo.m4a"])
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile memo.m4a\n")
    vorbis = ("-c:a", "libvorbis", "-q:a", "10", "-f", "webm")
    succeed(["ffmpeg", "-i", utterance.audio, *vorbis, tmp_path / "browser.wav"])
    whole = (tmp_path / "browser.wav").read_bytes()
    (tmp_path / "cut.webm").write_bytes(whole[: len(whole) // 2])

    result = chainlab("transcribe", bundle, tmp_path, status=1)

    assert_mostly_heard(result.out, ("browser", "memo"), utterance.words)
    assert (
        "list.m4a is damaged or not audio" in result.err and "cut.webm is truncated" in result.err
    )


def test_all_formats_say_the_same(chainlab, bundle, tiny_run, tmp_path):
    audio = tmp_path / "talk.wav"
    soundfile.write(audio, join_with_gaps(learnt(tiny_run)[:8])[0], RATE)
    text, as_json, ctm, subtitles = (
        chainlab("transcribe", bundle, audio, "--format", format).out
        for format in ("text", "json", "ctm", "srt")
    )

    record = json.loads(as_json)
    words = record["words"]
    assert text == f"talk\t{record['text']}\n" and len(words) > 8
    assert ctm.splitlines() == [
        f"talk 1 {w['start']:.2f} {w['end'] - w['start']:.2f} {w['text']} {w['confidence']:.2f}"
        for w in words
    ]
    cues = list(srt.parse(subtitles))
    assert " ".join(cue.content for cue in cues).split() == record["text"].split() and len(cues) > 1
    assert words[-1]["end"] - 0.01 <= cues[-1].end.total_seconds() <= record["duration"]

    formats = [f"--format={each}" for each in ("json", "ctm", "srt", "vtt", "srt")]
    assert "need --output-dir" in chainlab("transcribe", bundle, audio, *formats, status=2).err
    chainlab("transcribe", bundle, audio, *formats, "--output-dir", tmp_path / "out")
    written = {path.suffix: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert written.pop(".vtt").count(" --> ") == len(cues)
    assert written == {".json": as_json, ".ctm": ctm, ".srt": subtitles}


def test_no_file_is_replaced_unasked(chainlab, bundle, utterance, tmp_path):
    shutil.copy(utterance.audio, tmp_path / "a.wav")
    (tmp_path / "a.txt").write_text("typed by hand")
    command = ("transcribe", bundle, tmp_path, "--output-dir", tmp_path)

    assert "a.txt: exists; give --force" in chainlab(*command, status=1).err

    assert (tmp_path / "a.txt").read_text() == "typed by hand"
    chainlab(*command, "--force")
    assert (tmp_path / "a.txt").read_text().split() == list(utterance.words)


def test_files_of_one_name_are_kept_apart(chainlab, bundle, utterance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("x", "y"):
        (tmp_path / folder).mkdir()
        shutil.copy(utterance.audio, f"{folder}/a.wav")
    assert list(parse_text(chainlab("transcribe", bundle, "x", "y").out)) == ["x/a.wav", "y/a.wav"]
    assert "--output-dir" in chainlab("transcribe", bundle, "x", "y", "--format=srt", status=2).err


def test_every_file_has_an_id_of_its_own(tmp_path):
    names = (b"a.wav", b"a.flac", b"b c.wav", b"b_c.wav", b"\xb1\xb1.wav", b"\xbe\xa9.wav")
    for name in names:
        (tmp_path / os.fsdecode(name)).touch()
    (tmp_path / "none").mkdir()
    keys = [each.key for each in find_recordings([tmp_path, tmp_path / "none"])]
    assert len(set(keys)) == len(names) and keys[:2] == ["a.flac", "a.wav"]


def test_a_result_may_have_the_longest_name_and_needs_a_folder(chainlab, bundle, tmp_path):
    soundfile.write(audio := tmp_path / f"{'会' * 83}.wav", [0.0] * 100, RATE)
    chainlab("transcribe", bundle, audio, "--output-dir", tmp_path)
    assert audio.with_suffix(".txt").read_text() == "\n"
    refusal = chainlab("transcribe", bundle, audio, "--output-dir", audio / "x", status=1).err
    assert "is no folder that you may write in" in refusal


@pytest.mark.parametrize("entry", ["{}", "cat {} |"])
def test_segments_of_a_data_directory(chainlab, bundle, tiny_run, tmp_path, entry):
    utterances = learnt(tiny_run)[:3]
    samples, spans = join_with_gaps(utterances)
    soundfile.write(tmp_path / "all.wav", samples, RATE)
    write_lines(tmp_path / "wav.scp", [f"all {entry.format(tmp_path / 'all.wav')}"])
    lines = (f"../{n} all {start - 0.1} {end + 0.1}" for n, (start, end) in enumerate(spans))
    write_lines(tmp_path / "segments", lines)

    chainlab("transcribe", bundle, tmp_path, "--trust-code", "--output-dir", tmp_path / "out")

    written = [(tmp_path / f"out/_/{number}.txt").read_text().split() for number in range(3)]
    assert written == [list(each.words) for each in utterances]


def test_a_channel_can_be_chosen(chainlab, bundle, tiny_run, utterance, tmp_path):
    other = next(each for each in learnt(tiny_run) if each.words == ("MESSAGES",))
    left, right = (soundfile.read(each.audio)[0] for each in (utterance, other))
    soundfile.write(
        tmp_path / "a.wav", np.c_[left, np.pad(right, (0, len(left) - len(right)))], RATE
    )
    (tmp_path / "a.txt").write_text("messages")
    command = (bundle, tmp_path / "a.wav", "--channel")

    assert parse_text(chainlab("transcribe", *command, "0").out) == {"a": [*utterance.words]}
    assert parse_text(chainlab("transcribe", *command, "right").out) == {"a": ["MESSAGES"]}
    assert "channel" in chainlab("transcribe", *command, "2", status=1).err
    assert "channel" in chainlab("align", *command, "2", "--output-dir", tmp_path, status=1).err


def assert_mostly_heard(printed, keys, words):
    """A lossy codec may cost the tiny model a word or two. tests/audio compares the samples."""
    heard = parse_text(printed)
    assert heard.keys() == set(keys)
    assert all(count_errors({key: words}, {key: heard[key]}).rate <= 50 for key in keys)
