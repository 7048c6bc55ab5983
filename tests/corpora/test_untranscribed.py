"""From raw recordings to a training set: finding speech, labelling it, and what is left out."""

import json
from dataclasses import asdict

import numpy as np
import pytest
import soundfile

from chainlab import ChainlabError
from chainlab.audio.reading import read_signal
from chainlab.audio.voice_activity import SAMPLE_RATE, find_speech
from chainlab.audio.waveforms import source_of
from chainlab.config.loading import load_config
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.corpora.labels import Label, Labelled, add_labels
from chainlab.data.validation import write_unvalidated
from chainlab.kaldi.data_dir import Utterance, read_data_dir
from chainlab.steps.label_audio import check, label
from speech import error_rate


@pytest.fixture(scope="module")
def clips(shared):
    dev = read_corpus(shared / "corpora/librispeech/dev")[1]
    return [each for each in sorted(dev, key=lambda x: x.id) if 10 < len(each.words) < 25][::5]


def samples(clip):
    return read_signal(source_of(clip), SAMPLE_RATE)


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 0.02, seconds * SAMPLE_RATE).astype(np.float32)


def test_speech_is_found_between_noises(clips):
    speech = samples(clips[0])
    spans = find_speech(np.array_split(np.concatenate([hiss(5), speech, hiss(5)]), 7))
    end = 5 + len(speech) / SAMPLE_RATE
    assert (spans[0][0], spans[-1][1]) == pytest.approx((5, end), abs=0.8)
    assert find_speech([hiss(5)]) == find_speech([]) == []


def test_the_starter_labels_all_but_held_out_audio_and_resumes(clips, tmp_path):
    known, held_out, *new = clips[:4]
    raw, labels, corpus = tmp_path / "raw", tmp_path / "labels", tmp_path / "corpus"
    raw.mkdir()
    write_unvalidated(corpus / "train", [known], [])
    write_unvalidated(corpus / "dev", [held_out], [])
    for name, parts in {
        "talk.flac": [samples(new[0]), hiss(3), samples(new[1])],
        "renamed.mp3": [samples(held_out)],
        "pasted.wav": [hiss(2), samples(held_out), hiss(2)],
        "fan.wav": [hiss(3)],
    }.items():
        soundfile.write(raw / name, np.concatenate(parts), SAMPLE_RATE)
    (raw / "broken.wav").write_bytes(b"RIFF")
    settings = {"corpus": {"untranscribed": str(raw)}, "teacher": {"model": "english"}}
    (path := tmp_path / "settings.yaml").write_text(json.dumps(settings))
    labels.mkdir()

    label(tmp_path, [corpus / "dev"], labels, 1, 2, path)
    first = {each: each.stat().st_mtime_ns for each in labels.iterdir()}
    label(tmp_path, [corpus / "dev"], labels, 1, 1, path)
    add_labels(corpus / "train", labels, [corpus / "dev"], tmp_path / "all", load_config([path]))

    assert len(first) == 3 and first == {each: each.stat().st_mtime_ns for each in first}
    added = [each for each in read_data_dir(tmp_path / "all") if each.id != known.id]
    talk = [each for each in added if each.id.startswith("model-labelled-talk")]
    said = Utterance("all", "", "", new[0].words + new[1].words)
    assert error_rate([said], {"all": [word for each in talk for word in each.words]}) < 20
    left_out = (tmp_path / "all/left_out.txt").read_text()
    assert all(name in left_out for name in ("renamed.mp3", "pasted.wav", "fan.wav", "broken.wav"))
    assert all(len(each.words) < 8 for each in added if each not in talk)


def test_doubtful_labels_are_left_out(tmp_path):
    soundfile.write(tmp_path / "a.wav", hiss(1), SAMPLE_RATE)
    for name in ("train", "dev"):
        own = Utterance(name, name, str(tmp_path / "a.wav"), ("yes",))
        write_unvalidated(tmp_path / name, [own], [])
    heard = [Label(0, 1, "SURE", 0.9), Label(1, 2, "UNSURE", 0.5), Label(2, 3, "", 0)]
    labelled = Labelled("b", str(tmp_path / "b.wav"), heard)
    (tmp_path / "b.json").write_text(json.dumps(asdict(labelled)))

    def words(least):
        config = load_config(assignments=[f"teacher.min_confidence={least}"])
        add_labels(tmp_path / "train", tmp_path, [tmp_path / "dev"], tmp_path / "all", config)
        return {word for each in read_data_dir(tmp_path / "all") for word in each.words}

    assert words(0.7) == {"yes", "sure"} and words(0.4) == {"yes", "sure", "unsure"}
    with pytest.raises(ChainlabError, match=r"lower teacher\.min_confidence"):
        words(0.95)


def test_a_missing_folder_is_refused_at_once(tmp_path):
    with pytest.raises(ChainlabError, match=r"does not exist; check corpus\.untranscribed"):
        check(load_config(assignments=[f"corpus.untranscribed={tmp_path}/none"]))
