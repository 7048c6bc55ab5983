import os
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from chainlab.audio.reading import inspect, read_samples
from chainlab.audio.source import AudioSource, Distortion
from chainlab.audio.streaming import read_blocks
from chainlab.errors import AudioError
from chainlab.files.trust import trusting
from jobs.processes import succeed


def write_tone(path, rate=16000, channels=1, **options):
    """A second of 440 Hz, at a quarter of full scale."""
    tone = 0.25 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    soundfile.write(path, np.tile(tone[:, None], channels), rate, **options)
    return AudioSource(str(path))


def assert_tone(samples, rate, seconds=1.0, hertz=440, amplitude=0.25):
    assert len(samples) / rate == pytest.approx(seconds, abs=0.06)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(hertz, 0.01)
    assert samples.std() * 2**0.5 / 2**15 == pytest.approx(amplitude, rel=0.05)


@pytest.mark.parametrize(
    ("form", "subtype", "rate", "channels"),
    [
        ("WAV", "PCM_16", 8000, 1),
        ("WAV", "PCM_24", 48000, 2),
        ("WAV", "FLOAT", 44100, 1),
        ("WAVEX", "PCM_16", 16000, 2),
        ("FLAC", "PCM_16", 16000, 1),
        ("MP3", None, 44100, 2),
        ("OGG", "VORBIS", 48000, 1),
        ("NIST", "ULAW", 8000, 1),
    ],
)
def test_any_common_format_becomes_mono_at_the_wanted_rate(tmp_path, form, subtype, rate, channels):
    source = write_tone(tmp_path / "audio", rate, channels, format=form, subtype=subtype)
    assert_tone(read_samples(source, 16000), 16000)
    assert inspect(source).is_kaldi_wav == ((form, subtype, channels) == ("WAV", "PCM_16", 1))


def test_a_perturbed_entry_is_a_pipe_that_kaldi_itself_can_read(tmp_path, kaldi):
    awkward = write_tone(tmp_path / "it's $(touch ran); a.flac")
    faint_noise = Distortion("0.05", awkward.location, snr=40, seed=1)
    source = AudioSource(awkward.location, 8000, speed=1.1, volume=2, distortion=faint_noise)
    (tmp_path / "wav.scp").write_text(f"key {source.entry()}\n")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    succeed(["wav-copy", "scp:wav.scp", "ark:wav.ark"], cwd=tmp_path, env=env)

    from_kaldi = read_samples(AudioSource(f"{tmp_path}/wav.ark:4"), 8000)
    assert_tone(from_kaldi, 8000, seconds=1 / 1.1, hertz=484, amplitude=0.5)
    assert np.array_equal(from_kaldi, read_samples(AudioSource.parse(source.entry()), 8000))
    assert not (tmp_path / "ran").exists()


def test_a_command_that_fails_is_quoted():
    with trusting(True), pytest.raises(AudioError, match=r"no-such-sox.*command not found"):
        inspect(AudioSource("no-such-sox a.sph |"))


@pytest.mark.parametrize("name", ["a.flac", "a.wav", "a.aiff", "a.ogg"])
@pytest.mark.parametrize("kept", [0, 0.9])
def test_an_empty_or_truncated_file_is_refused(tmp_path, name, kept):
    source, path = write_tone(tmp_path / name), tmp_path / name
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(AudioError, match=f"{name} .*truncated"):
        inspect(source)


def test_a_wav_file_saved_from_a_pipe_has_no_true_length_and_is_read(tmp_path):
    source, path = write_tone(tmp_path / "a.wav"), tmp_path / "a.wav"
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    path.write_bytes(content)
    assert inspect(source).duration == 1


def test_an_mp3_read_in_blocks_has_no_clicks(tmp_path, capfd):
    soundfile.write(tmp_path / "a.mp3", np.random.default_rng(0).normal(0, 0.1, 300_000), 22050)
    source = AudioSource.of_file(tmp_path / "a.mp3")
    blocks = list(read_blocks(source, 22050))
    assert len(blocks) > 2 and inspect(source).sample_rate == 22050
    np.testing.assert_allclose(
        np.concatenate(blocks), soundfile.read(source.location)[0], atol=1e-5
    )
    assert not capfd.readouterr().err


def test_a_pipe_is_read(tmp_path):
    write_tone(tmp_path / "a.wav")
    reader, writer = os.pipe()
    os.write(writer, (tmp_path / "a.wav").read_bytes())
    os.close(writer)
    assert sum(map(len, read_blocks(AudioSource(f"/dev/fd/{reader}"), 16000))) == 16000
    os.close(reader)


def test_a_span_beyond_the_end_and_floats_at_the_scale_of_integers_are_refused(tmp_path):
    with pytest.raises(AudioError, match="ends before 5 s"):
        list(read_blocks(write_tone(tmp_path / "a.wav"), 8000, 5, 9))
    soundfile.write(tmp_path / "a.wav", [0.0, -9000.0], 8000, "FLOAT")
    with pytest.raises(AudioError, match="reaches 9000; divide it"):
        list(read_blocks(AudioSource(str(tmp_path / "a.wav")), 8000))
