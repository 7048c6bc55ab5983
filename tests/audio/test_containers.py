"""Files as FFmpeg's own program writes them."""

import shutil
import struct

import numpy as np
import pytest
import soundfile

from chainlab.audio import cutting
from chainlab.audio.reading import inspect, read_samples
from chainlab.audio.source import AudioSource
from chainlab.audio.streaming import read_blocks
from chainlab.errors import AudioError
from jobs.processes import succeed
from prerequisites import require

RATE, SECONDS = 16000, 6
PICTURE = ["-f", "lavfi", "-i", f"color=s=32x32:r=2:d={SECONDS}", "-c:v", "mpeg4"]


@pytest.fixture
def chirp():
    """Any stretch of it is like no other. A quiet start misleads guesses from the bit rate."""
    time = np.arange(RATE * SECONDS) / RATE
    return 0.3 * np.sin(2 * np.pi * (200 * time + 150 * time**2)) * (time > 0.5)


@pytest.fixture
def encode(tmp_path, chirp):
    require(shutil.which("ffmpeg"), "needs ffmpeg")
    soundfile.write(tmp_path / "chirp.wav", chirp, RATE)

    def encode(name, *options):
        succeed(["ffmpeg", "-v", "error", "-i", "chirp.wav", *options, name], cwd=tmp_path)
        return AudioSource.of_file(tmp_path / name)

    return encode


def delay(piece, expected):
    return (np.correlate(piece, expected, "full").argmax() - len(expected) + 1) / RATE


@pytest.mark.parametrize(
    "made",
    [
        ["a.m4a", "-ar", "44100", "-af", "pan=stereo|c0=c0|c1=c0"],
        ["a.mp3", "-q:a", "4"],
        ["a.opus"],
        ["a.webm"],
        ["a.wv"],
        ["a.mp4", *PICTURE],
        ["a.mkv", *PICTURE, "-c:a", "flac"],
        ["misnamed.wav", "-f", "ipod"],
    ],
    ids=lambda made: made[0],
)
def test_cuts_of_any_container_are_right_to_10_ms(encode, chirp, made):
    source = encode(*made)
    assert inspect(source).duration == pytest.approx(SECONDS, abs=0.07)
    for start in (4.5, 1.25):
        piece = np.concatenate([*read_blocks(source, RATE, start, start + 0.5)])
        expected = chirp[round(start * RATE) :][: RATE // 2]
        assert len(piece) == len(expected) and abs(delay(piece, expected)) < 0.01
        assert piece.std() == pytest.approx(expected.std(), rel=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_a_flac_file_can_be_read_from_anywhere(tmp_path, seed):
    generator, path = np.random.default_rng(seed), tmp_path / "a.flac"
    levels = np.repeat(10 ** generator.uniform(1, 3.5, generator.integers(20, 40)), RATE // 10)
    samples = generator.normal(0, levels).astype(np.int16)
    soundfile.write(path, samples, RATE)
    for first in range(1, len(samples) - 160, 2000):
        (cut,) = read_blocks(AudioSource(str(path)), RATE, first / RATE, (first + 160) / RATE)
        assert np.array_equal(cut * 2**15, samples[first : first + 160])


def test_many_cuts_decode_a_recording_once(encode, monkeypatch):
    source, decode, passes = encode("a.m4a"), cutting.sample_blocks, []
    monkeypatch.setattr(cutting, "sample_blocks", lambda *a: passes.append(1) or decode(*a))
    starts = np.random.default_rng(0).uniform(0, 5, 50)
    assert {len(cutting.cut(source, RATE, t, t + 0.5)) for t in starts} == {RATE // 2}
    assert len(passes) == 1


@pytest.mark.parametrize(
    "made",
    [["a.mp3", "-q:a", "4", "-write_xing", "0"], ["a.aac"], ["a.flac"]],
    ids=lambda made: made[0],
)
def test_files_joined_or_saved_with_no_length_are_read_to_their_end(encode, tmp_path, made):
    source, path = encode(*made), tmp_path / made[0]
    content = bytearray(path.read_bytes())
    if path.suffix == ".flac":
        content[22:26] = bytes(4)  # its count of samples, as when written to a pipe
    copies = 1 if path.suffix == ".flac" else 2
    path.write_bytes(content * copies)
    assert inspect(source).duration == pytest.approx(copies * SECONDS, abs=0.3)
    assert len(read_samples(source, RATE)) / RATE == pytest.approx(copies * SECONDS, abs=0.3)


@pytest.mark.parametrize("size", [0, 1000, 0x7FFFFFFF, 0x7FFFF000, 2 * RATE * SECONDS + 44])
def test_a_wav_file_whose_header_has_a_wrong_length_is_read_whole(tmp_path, chirp, size):
    soundfile.write(path := tmp_path / "a.wav", chirp, RATE)
    content = bytearray(path.read_bytes())
    content[40:44] = struct.pack("<I", size)
    path.write_bytes(content)
    source = AudioSource.of_file(path)
    assert (inspect(source).duration, inspect(source).is_kaldi_wav) == (SECONDS, False)
    assert len(read_samples(source, RATE)) == len(chirp)


@pytest.mark.parametrize("made", [["a.mp3"], ["a.m4a", "-movflags", "faststart"], ["a.webm"]])
def test_a_download_that_was_cut_short_is_called_truncated(encode, tmp_path, made):
    source, path = encode(*made), tmp_path / made[0]
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match="truncated"):
        inspect(source)


@pytest.mark.parametrize(
    "made", [["a.wav"], ["a.aiff"], ["a.flac"], ["a.mp3"], ["a.m4a", "-movflags", "faststart"]]
)
def test_a_file_that_lacks_less_than_a_word_is_used(encode, tmp_path, made):
    source, path = encode(*made), tmp_path / made[0]
    content = path.read_bytes()
    path.write_bytes(content[: round(len(content) * 0.975)])
    assert SECONDS - 0.5 < inspect(source).duration < SECONDS - 0.05
    assert not inspect(source).is_kaldi_wav
    assert len(read_samples(source, RATE)) == pytest.approx(inspect(source).duration * RATE, abs=1)
    path.write_bytes(content[: round(len(content) * 0.8)])
    with pytest.raises(AudioError, match="truncated"):
        inspect(source)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{other}\n#EXT-X-ENDLIST\n"),
        ("a.mp3", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{other}\n#EXT-X-ENDLIST\n"),
        ("a.wav", "ffconcat version 1.0\nfile other.mp3\n"),
    ],
)
def test_a_playlist_opens_no_other_file(encode, tmp_path, name, text):
    (tmp_path / name).write_text(text.format(other=encode("other.mp3").location))
    with pytest.raises(AudioError, match="damaged or not audio"):
        inspect(AudioSource.of_file(tmp_path / name))


@pytest.mark.parametrize("gain", [-1, -0.9, 1])
def test_channels_that_cancel_are_not_mixed_to_silence(tmp_path, chirp, gain):
    soundfile.write(tmp_path / "a.wav", np.stack([chirp, gain * chirp], 1), RATE)
    samples = read_samples(AudioSource.of_file(tmp_path / "a.wav"), RATE) / 2**15
    np.testing.assert_allclose(samples, chirp, atol=1e-4)


def test_a_channel_is_read_alone_and_survives_in_wav_scp(tmp_path, chirp):
    soundfile.write(tmp_path / "a.wav", np.stack([chirp[::-1], chirp], 1), RATE)
    source = AudioSource.parse(AudioSource(f"{tmp_path}/a.wav", RATE, channel=1).entry())
    np.testing.assert_allclose(read_samples(source, RATE) / 2**15, chirp, atol=1e-4)
    with pytest.raises(AudioError, match=r"has 2 channel\(s\), so no channel 2"):
        inspect(AudioSource(source.location, channel=2))
