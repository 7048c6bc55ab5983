from dataclasses import replace

import numpy as np
import pytest
import soundfile

from chainlab.audio.reading import read_samples
from chainlab.audio.source import AudioSource
from chainlab.config.data import AugmentConfig, FeaturesConfig
from chainlab.data.perturbation import perturb
from chainlab.data.validation import validate
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Segment, Utterance, read_data_dir, write_data_dir


@pytest.fixture
def valid(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(16000), 8000)
    return [Utterance(f"u{n:02}", "s", str(tmp_path / "a.wav"), ("A",)) for n in range(40)]


def validated(tmp_path, utterances):
    write_data_dir(tmp_path / "source", utterances)
    validate(tmp_path / "source", tmp_path / "data", 8000)
    return read_data_dir(tmp_path / "data")


def test_a_few_faults_are_skipped_and_listed(tmp_path, valid, capsys):
    valid[2], valid[6] = replace(valid[2], audio="gone.wav"), replace(valid[6], words=())

    assert len(validated(tmp_path, valid)) == 38

    missing, empty = (tmp_path / "data/skipped.txt").read_text().splitlines()
    assert "wav.scp:3: gone.wav cannot be opened" in missing
    assert "text:7: u06 has an empty transcript" in empty
    assert "warning: skipped 2" in capsys.readouterr().out


def test_many_faults_stop_the_run(tmp_path, valid):
    valid[:3] = [replace(each, audio="gone.wav") for each in valid[:3]]
    with pytest.raises(ChainlabError, match=r"3 of the 40 utterances(.|\n)*wav.scp:1"):
        validated(tmp_path, valid)


def test_a_long_recording_needs_segments(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(601 * 8000), 8000)
    whole = Utterance("u", "s", str(tmp_path / "long.flac"), ("A",))
    with pytest.raises(ChainlabError, match=r"wav.scp:1: .* limit is 600 s; .*`segments`"):
        validated(tmp_path, [whole])

    (part,) = validated(tmp_path, [replace(whole, segment=Segment("long", 599, -1))])
    assert (part.segment, part.duration) == (Segment("long", 599, 601), 2)


def test_perturbed_copies_are_new_speakers_with_scaled_segments(tmp_path, valid):
    validated(tmp_path, [replace(valid[0], segment=Segment("r", 0.9, 1.8))])

    features = FeaturesConfig(sample_rate=8000, speeds=[0.9, 1])
    perturb(tmp_path / "data", tmp_path / "copies", features, AugmentConfig())

    slow, plain = read_data_dir(tmp_path / "copies")
    assert (slow.id, slow.speaker, slow.segment) == (
        "sp0.9-u00",
        "sp0.9-s",
        Segment("sp0.9-r", 1, 2),
    )
    assert (plain.id, plain.speaker, plain.segment) == ("u00", "s", Segment("r", 0.9, 1.8))
    assert (tmp_path / "copies/utt2uniq").read_text() == "sp0.9-u00 u00\nu00 u00\n"


def test_a_perturbed_copy_is_heard_at_its_speed_and_volume(tmp_path, valid):
    soundfile.write(valid[0].audio, 0.25 * np.sin(np.arange(18000) / 4), 8000)
    validated(tmp_path, valid[:1])

    features = FeaturesConfig(sample_rate=8000, speeds=[0.9], min_volume=2, max_volume=2)
    perturb(tmp_path / "data", tmp_path / "copies", features, AugmentConfig())

    (slow,) = read_data_dir(tmp_path / "copies")
    samples = read_samples(AudioSource.parse(slow.audio), 8000)
    assert (len(samples), slow.duration) == (20000, 2.5)
    assert samples[1000:-1000].max() / 2**15 == pytest.approx(0.5, abs=0.01)


def test_a_segment_ends_with_its_audio_and_needs_a_tenth_of_a_second(tmp_path, valid):
    segments = (Segment("r", 1, 2.3), Segment("r", 1.95, 2.3))
    (kept,) = validated(tmp_path, [replace(valid[n], segment=segments[n]) for n in (0, 1)])
    assert (kept.segment, kept.duration) == (Segment("r", 1, 2), 1)


def test_a_segment_far_past_its_audio_is_skipped_and_a_channel_is_kept(tmp_path, valid):
    soundfile.write(valid[0].audio, np.zeros((16000, 2)), 8000)
    segments = (Segment("r", 0, 1, 0), Segment("r", 0, 1, 1), Segment("r", 1.5, 30))
    kept = validated(tmp_path, [replace(valid[n], segment=segments[n]) for n in range(3)])
    assert [AudioSource.parse(each.audio).channel for each in kept] == [0, 1]
    assert "u02 ends at 30 s" in (tmp_path / "data/skipped.txt").read_text()


def test_only_audio_that_kaldi_cannot_take_is_converted(tmp_path, valid):
    for number, (name, rate) in enumerate([("b.wav", 16000), ("c.flac", 8000)], 1):
        soundfile.write(tmp_path / name, np.zeros(rate), rate)
        valid[number] = replace(valid[number], audio=str(tmp_path / name))
    kept = validated(tmp_path, valid[:3])
    assert [AudioSource.parse(each.audio).sample_rate for each in kept] == [None, 8000, 8000]


def test_several_jobs_find_what_one_does(tmp_path, valid):
    many = [replace(valid[0], id=f"u{n:02}", audio=f"{tmp_path}/copy{n}.wav") for n in range(40)]
    for number, each in enumerate(many[1:]):
        soundfile.write(each.audio, np.zeros(2000 + number), 8000)
    write_data_dir(tmp_path / "many", many)
    for jobs in (1, 2):
        validate(tmp_path / "many", tmp_path / f"by{jobs}", 8000, jobs)
    for name in ("utt2dur", "skipped.txt"):
        assert (tmp_path / "by1" / name).read_text() == (tmp_path / "by2" / name).read_text() != ""
