import json
import shutil

import numpy as np
import pytest
import soundfile
from praatio import textgrid

from chainlab.lang.cmudict import copy_cmudict
from chainlab.lang.pronouncer import cmudict_examples
from chainlab.text.g2p import G2p
from speech import RATE, join_with_gaps, learnt


@pytest.fixture
def message(tiny_run, tmp_path):
    utterance = next(each for each in learnt(tiny_run) if each.words == ("MESSAGES",))
    return shutil.copy(utterance.audio, tmp_path / "m.wav")


def labels(path):
    return [line.split()[4] for line in path.read_text().splitlines()]


def test_single_words_with_known_gaps(chainlab, bundle, tiny_run, tmp_path):
    clips = [each for each in learnt(tiny_run) if len(each.words) == 1]
    samples, spans = join_with_gaps(clips)
    soundfile.write(tmp_path / "a.flac", samples, RATE)
    typed = "".join(f"“{clip.words[0].title()},”\r\n" for clip in clips)
    (tmp_path / "a.lab").write_text(typed, "utf-16")

    chainlab("align", bundle, tmp_path, "--output-dir", tmp_path)

    grid = textgrid.openTextgrid(tmp_path / "a.TextGrid", includeEmptyIntervals=False)
    words, phones = (grid.getTier(name).entries for name in ("words", "phones"))
    assert [word.label for word in words] == [clip.words[0] for clip in clips]
    assert (np.abs(np.array([word[:2] for word in words]) - spans) <= 0.091).mean() >= 0.9
    assert {time for word in words for time in word[:2]} <= {t for p in phones for t in p[:2]}
    assert labels(tmp_path / "a.phones.ctm") == [phone.label for phone in phones]
    assert labels(tmp_path / "a.words.ctm") == [word.label for word in words]


def test_a_data_directory_has_its_own_text(chainlab, bundle, tiny_run, tmp_path):
    chainlab("align", bundle, tiny_run / "data/dev", "--output-dir", tmp_path)
    for line in (tiny_run / "data/dev/text").read_text().splitlines():
        key, *words = line.split()
        assert labels(tmp_path / f"{key}.words.ctm") == words


def test_new_words_are_pronounced_given_or_unknown(chainlab, bundle, message, tmp_path):
    model = shutil.copytree(bundle, tmp_path / "model")
    manifest = json.loads((model / "bundle.json").read_text()) | {"lexicon_source": "cmudict"}
    (model / "bundle.json").write_text(json.dumps(manifest))
    (tmp_path / "words").write_text("jiz JH IH Z\n")
    message.with_suffix(".txt").write_text("mess jiz")
    command = ("align", model, message, "--output-dir", tmp_path, "--force")

    assert "no pronunciation, so their times are rough: JIZ." in chainlab(*command).err
    assert labels(tmp_path / "m.words.ctm") == ["MESS", "JIZ"]
    assert not chainlab(*command, "--extra-words", tmp_path / "words").err
    assert labels(tmp_path / "m.phones.ctm") == ["M", "EH", "S", "JH", "IH", "Z"]


def test_a_bundle_reads_numbers_and_guesses_words(chainlab, bundle, message, tmp_path):
    model = shutil.copytree(bundle, tmp_path / "model")
    G2p.trained_on(cmudict_examples()[::80]).save(model / "g2p")
    copy_cmudict(model / "g2p")
    manifest = json.loads((model / "bundle.json").read_text())
    manifest |= {"lexicon_source": "cmudict", "g2p": True}
    manifest["text_rules"] |= {"language": "en", "version": 2}
    (model / "bundle.json").write_text(json.dumps(manifest))
    message.with_suffix(".txt").write_text("Ann: 2 mib")

    chainlab("align", model, message, "--output-dir", tmp_path)

    assert labels(tmp_path / "m.words.ctm") == ["TWO", "MIB"]
    assert labels(tmp_path / "m.phones.ctm") == ["T", "UW1", "M", "IH1", "B"]


@pytest.mark.parametrize(
    ("transcript", "problem"),
    [(None, "no .txt or .lab file"), ("…", "has no words"), ("message " * 50, "do not fit")],
)
def test_one_that_fails_does_not_stop_the_rest(
    chainlab, bundle, message, tmp_path, transcript, problem
):
    shutil.copy(message, tmp_path / "bad.wav")
    message.with_suffix(".txt").write_text("messages")
    if transcript:
        (tmp_path / "bad.txt").write_text(transcript)

    errors = chainlab("align", bundle, tmp_path, "--output-dir", tmp_path / "out", status=1).err

    assert "error: bad: " in errors and problem in errors
    assert {x.name.partition(".")[0] for x in (tmp_path / "out").iterdir()} == {"m", "quality"}


def test_a_transcript_is_never_replaced_by_the_result(chainlab, bundle, message, tmp_path):
    (tmp_path / "said").write_text("messages")
    command = ("align", bundle, message, "--output-dir", tmp_path, "--force")
    chainlab(*command, "--text", tmp_path / "said")
    assert "would be replaced by the result" in chainlab(*command, status=1).err


def test_words_as_they_were_written(chainlab, bundle, message, tmp_path):
    message.with_suffix(".txt").write_text("“Messages!”")
    chainlab("align", bundle, message, "--output-dir", tmp_path, "--as-written")
    (word,) = json.loads((tmp_path / "m.aligned.json").read_text())["words"]
    assert labels(tmp_path / "m.words.ctm") == ["“Messages!”"]
    assert word["text"] == "MESSAGES" and word["confidence"] > 0.5
