"""Files that hold more than one sound track's samples, as FFmpeg's own program writes them."""

import io
import shutil
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
import soundfile

from chainlab.audio.given import given_blocks
from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource, Distortion
from chainlab.audio.streaming import read_blocks
from chainlab.config.data import AugmentConfig, CorpusConfig, FeaturesConfig
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.data.perturbation import perturb
from chainlab.data.validation import validate, write_unvalidated
from chainlab.errors import AudioError
from chainlab.kaldi.tables import read_table
from jobs.processes import succeed
from prerequisites import require

RATE, SECONDS = 16000, 4
TIME = np.arange(RATE * SECONDS) / RATE
CHIRP = 0.3 * np.sin(2 * np.pi * (200 * TIME + 150 * TIME**2)) * (TIME > 0.5)
INPUTS = {
    "sound": ["-i", "sound.wav"],
    "other": ["-i", "other.wav"],
    "silent": ["-i", "silent.wav"],
    "speech": ["-i", "speech.wav"],
    "video": ["-f", "lavfi", "-i", f"color=s=32x32:r=2:d={SECONDS}"],
    "cover": ["-f", "lavfi", "-i", "color=s=32x32:r=1:d=1"],
    "subtitles": ["-i", "a.srt"],
}
COVER = ["-c:v", "png", "-disposition:v", "attached_pic"]
CHAPTERS = ["-map_chapters", "0"]
MP4 = ["-c:v", "mpeg4", "-c:s", "mov_text", "-movflags", "faststart"]
# A name, what its streams are, and its options.
KINDS = [
    ("a.mp3", ["sound", "cover"], [*COVER, *CHAPTERS]),
    ("a.flac", ["sound", "cover"], COVER),
    ("a.aiff", ["sound", "cover"], [*COVER, "-write_id3v2", "1"]),
    ("a.m4a", ["sound", "cover"], COVER),
    ("a.m4b", ["sound"], [*CHAPTERS, "-movflags", "faststart"]),
    ("b.m4b", ["sound", "cover"], [*COVER, *CHAPTERS, "-movflags", "faststart"]),
    ("a.opus", ["sound"], CHAPTERS),
    ("a.mka", ["sound", "subtitles"], ["-c:s", "srt", *CHAPTERS]),
    ("a.mp4", ["sound", "video", "subtitles"], [*MP4, *CHAPTERS]),
    ("a.mov", ["sound", "video"], [*MP4, "-timecode", "01:00:00:00"]),
    ("a.mkv", ["sound", "video", "subtitles"], ["-c:v", "mpeg4", "-c:a", "flac", *CHAPTERS]),
    ("a.webm", ["sound", "video"], ["-c:v", "libvpx"]),
    ("a.ogv", ["sound", "video"], []),
    ("a.avi", ["sound", "video"], ["-c:a", "pcm_s16le"]),
    ("a.ts", ["sound", "video"], ["-r", "25", "-c:a", "mp2", "-ar", "48000"]),
]


@pytest.fixture
def mux(tmp_path):
    require(shutil.which("ffmpeg"), "needs ffmpeg")
    for name, samples in {"sound": CHIRP, "other": CHIRP[::-1], "silent": 0 * CHIRP}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, RATE)
    (tmp_path / "a.srt").write_text(f"1\n00:00:00,000 --> 00:00:0{SECONDS},000\nhello\n")
    chapter = f"[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND={SECONDS}\ntitle=One\n"
    (tmp_path / "chapters.txt").write_text(f";FFMETADATA1\n{chapter}")

    def mux(name, streams, options=()):
        command = ["ffmpeg", "-v", "error", "-y", "-i", "chapters.txt"]
        command += [word for stream in streams for word in INPUTS[stream]]
        command += [word for n in range(len(streams)) for word in ("-map", str(n + 1))]
        chapters = [] if CHAPTERS[0] in options else ["-map_chapters", "-1"]
        succeed([*command, *chapters, *options, name], cwd=tmp_path)
        return tmp_path / name

    return mux


def holds(source, samples, tolerance=0.015):
    """Whether the second from 2 s on is that of `samples`, to within `tolerance` seconds."""
    piece, expected = np.concatenate([*read_blocks(source, RATE, 2, 3)]), samples[2 * RATE :][:RATE]
    spectra = np.fft.rfft([piece, expected], 2 * RATE)
    likeness = np.fft.fftshift(np.fft.irfft(spectra[0] * spectra[1].conj())) / (expected @ expected)
    return likeness.max() > 0.8 and abs(likeness.argmax() / RATE - 1) < tolerance


@pytest.mark.parametrize(("name", "streams", "options"), KINDS, ids=[each[0] for each in KINDS])
def test_the_sound_is_read_whatever_else_the_file_holds(mux, name, streams, options):
    for order in permutations(streams):
        source = AudioSource.of_file(mux(name, order, options))
        assert inspect(source).duration == pytest.approx(SECONDS, abs=0.1), order
        assert holds(source, CHIRP), order


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.m4b", "b.m4b", "a.mp4"])
def test_a_long_chapter_or_subtitle_does_not_hide_that_the_sound_is_cut_short(mux, name):
    path = mux(*next(kind for kind in KINDS if kind[0] == name))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(AudioError, match="truncated"):
        inspect(AudioSource.of_file(path))


@pytest.mark.parametrize(
    ("streams", "default", "expected"),
    [
        (["sound", "other"], 0, 0),
        (["other", "sound"], 1, 1),
        (["silent", "video", "sound"], 0, 1),
        (["sound", "silent"], 1, 0),
    ],
)
@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_the_players_track_is_read_unless_it_is_silent(
    mux, caplog, name, streams, default, expected
):
    flags = [f"-disposition:a:{default}", "default", f"-disposition:a:{1 - default}", "0"]
    source = AudioSource.of_file(
        mux(
            name,
            streams,
            [*flags, "-c:v", "mpeg4", "-c:a", "alac", "-metadata:s:a:1", "language=deu"],
        )
    )
    assert inspect(source).track == expected and holds(source, CHIRP)
    assert f"has the sound tracks 0, 1 (deu); reading track {expected}" in caplog.text


def test_a_track_with_speech_is_preferred_to_one_with_other_sound(mux, speech, tmp_path):
    soundfile.write(tmp_path / "speech.wav", speech, RATE)
    assert inspect(AudioSource.of_file(mux("a.mka", ["sound", "speech", "speech"]))).track == 1


def test_a_track_is_chosen_in_a_file_or_in_its_bytes(mux):
    path = mux("a.mka", ["silent", "sound", "other"], ["-c:a", "flac"])
    for track, samples in {None: CHIRP, 0: 0 * CHIRP, 2: CHIRP[::-1]}.items():
        for given in (path, path.read_bytes()):
            read = np.concatenate([*given_blocks(given, None, track, RATE)])
            np.testing.assert_allclose(read, samples, atol=1e-4)
    with pytest.raises(AudioError, match=r"has 3 sound track\(s\), so no track 3"):
        inspect(AudioSource(str(path), track=3))


@pytest.mark.parametrize("channel", [None, 0])
@pytest.mark.parametrize("distortion", [None, Distortion("", "track=7", 5, 1, True)])
@pytest.mark.parametrize("rate", [None, RATE])
def test_a_track_survives_in_an_entry(rate, distortion, channel):
    source = AudioSource("/a b.mkv", rate, distortion=distortion, channel=channel, track=0)
    assert AudioSource.parse(source.entry()) == source


@pytest.mark.parametrize(("track", "samples"), [(None, CHIRP), (2, CHIRP[::-1])])
def test_a_corpus_keeps_its_track_in_wav_scp(mux, tmp_path, capsys, track, samples):
    (corpus := tmp_path / "corpus").mkdir()
    mux("corpus/several.mka", ["silent", "sound", "other"], ["-c:a", "flac"])
    mux("corpus/single.flac", ["sound"])
    for name in ("several", "single"):
        (corpus / f"{name}.txt").write_text("hello")

    write_unvalidated(tmp_path / "raw", [*read_corpus(corpus, CorpusConfig(track=track))[1]], [])
    validate(tmp_path / "raw", tmp_path / "valid", RATE)
    features = FeaturesConfig(sample_rate=RATE, speeds=[1], min_volume=1, max_volume=1)
    perturb(tmp_path / "valid", tmp_path / "perturbed", features, AugmentConfig())

    assert f"read sound track {track or 1} of 1 file(s)" in capsys.readouterr().out
    entries = read_table(tmp_path / "perturbed/wav.scp")
    assert [AudioSource.parse(each).track for each in entries.values()] == [track or 1, None]
    command = entries["several"].removesuffix("|").replace("python", sys.executable, 1)
    printed = subprocess.run(command, shell=True, check=True, capture_output=True).stdout
    np.testing.assert_allclose(soundfile.read(io.BytesIO(printed))[0], samples, atol=1e-4)
