import json
import shutil
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
import torch

from chainlab import ChainlabError, Recognizer
from chainlab.acoustics.scores import Acoustics
from chainlab.audio.pauses import levels
from chainlab.bundle.opening import open_bundle
from chainlab.export.kaldi_files import write_graph
from chainlab.kaldi.archive import write_matrix
from chainlab.scoring.error_rate import count_errors
from chainlab.transcripts.boundaries import fit_to_loudness
from chainlab.transcripts.words import Word
from jobs.processes import succeed
from speech import RATE, best_learnt, join_with_gaps, learnt


@pytest.fixture(scope="module")
def recognizer(bundle):
    return Recognizer.load(bundle)


@pytest.fixture(scope="module")
def utterance(tiny_run, bundle):
    return best_learnt(tiny_run, bundle)


def test_a_file_and_each_kind_of_array_give_the_same_words(recognizer, utterance):
    samples = soundfile.read(utterance.audio)[0]
    stereo = np.stack([soxr.resample(samples, RATE, 44100)] * 2)
    text = recognizer.transcribe(utterance.audio).text
    assert text == " ".join(utterance.words)
    for array, rate in [
        (samples, RATE),
        ((samples * 32768).astype(np.int16), RATE),
        (torch.from_numpy(samples).float()[None], RATE),
        (stereo, 44100),
        (stereo.T, 44100),
    ]:
        assert recognizer.transcribe(array, sample_rate=rate).text == text


def test_a_word_spoken_at_three_seconds_is_timed_so(bundle, tiny_run, tmp_path, monkeypatch, kaldi):
    """By Kaldi's times for the same output, which no rounding in the network can move apart."""
    # Not "PRESS SEVEN": the tiny tree has one pdf for S, so every boundary within SS scores alike.
    utterance = next(each for each in learnt(tiny_run) if each.id == "vm-leavemsg")
    model = shutil.copytree(bundle, tmp_path / "model")
    one_path = json.loads((model / "bundle.json").read_text()) | {"lattice_beam": 0.001}
    (model / "bundle.json").write_text(json.dumps(one_path))
    compute = Acoustics.scores_of_frames

    def compute_and_keep(*arguments):
        output = compute(*arguments)
        with (tmp_path / "output").open("wb") as archive:
            write_matrix(archive, "x", output)
        return output

    monkeypatch.setattr(Acoustics, "scores_of_frames", compute_and_keep)
    samples = np.r_[np.zeros(3 * RATE), soundfile.read(utterance.audio)[0]]

    late = Recognizer.load(model).transcribe(samples, RATE)

    write_graph(open_bundle(model), model / "kaldi")
    script = """set -eo pipefail
    latgen-faster-mapped --acoustic-scale=1 --beam=13 --lattice-beam=0.001 --allow-partial \\
        0.trans_mdl kaldi/HCLG.fst ark:../output ark:- | lattice-1best ark:- ark:- |
        lattice-align-words kaldi/phones/word_boundary.int 0.trans_mdl ark:- ark:- |
        nbest-to-ctm --frame-shift=0.03 ark:- -
    """
    rows = map(str.split, succeed(["bash", "-c", script], cwd=model).splitlines())
    kaldis = [Word("", float(row[2]), float(row[2]) + float(row[3])) for row in rows]
    expected = [(word.start, word.end) for word in fit_to_loudness(kaldis, levels(samples, RATE))]
    assert [(word.start, word.end) for word in late.words] == expected and len(expected) > 3
    assert 3 <= late.words[0].start < 3.3 and late.duration == len(samples) / RATE


def test_confidences_are_calibrated_as_the_bundle_says(bundle, utterance, tmp_path):
    model = shutil.copytree(bundle, tmp_path / "model")
    manifest = json.loads((model / "bundle.json").read_text())
    assert sum(words for *_, words in manifest["confidence"]["on_dev"]["calibrated"]) > 0

    def confidences(calibration):
        (model / "bundle.json").write_text(json.dumps(manifest | {"confidence": calibration}))
        return [
            word.confidence for word in Recognizer.load(model).transcribe(utterance.audio).words
        ]

    posteriors = confidences(None)
    assert 0.5 < min(posteriors) <= max(posteriors) <= 1
    assert confidences({"slope": 0, "length": 0, "offset": np.log(1 / 3)}) == [0.25] * len(
        posteriors
    )


@pytest.mark.parametrize(
    "samples",
    [np.zeros(45 * RATE), np.full(RATE, 0.1), np.sin(np.arange(RATE // 50)), np.zeros(0)],
    ids=["silence", "a constant offset", "20 ms", "nothing"],
)
def test_no_speech_gives_no_text(recognizer, samples):
    transcript = recognizer.transcribe(samples, RATE)
    assert (transcript.text, transcript.duration) == ("", len(samples) / RATE)


def test_a_long_recording_is_cut_at_pauses_and_keeps_its_times(recognizer, tiny_run):
    utterances = learnt(tiny_run)[:50]
    samples, spans = join_with_gaps(utterances)

    transcript = recognizer.transcribe(samples, RATE)

    assert transcript.duration > 80
    said = [word for each in utterances for word in each.words]
    assert count_errors({"": said}, {"": transcript.text.split()}).rate < 15
    starts, ends = np.array([(word.start, word.end) for word in transcript.words]).T
    assert (starts[1:] >= ends[:-1]).all()
    misses = [(np.abs(starts - start).min(), np.abs(ends - end).min()) for start, end in spans]
    assert (np.array(misses) <= 0.091).mean() >= 0.9


@pytest.mark.slow
def test_memory_does_not_grow_with_an_hour_of_audio(tmp_path):
    class OneWordAPiece:
        batch_seconds, joined_seconds = 60, 0

        def recognise(self, pieces):
            return [[Word("A", 0, 1)] for _ in pieces]

    minute = np.random.default_rng(0).integers(-999, 999, 60 * RATE, np.int16)
    with soundfile.SoundFile(tmp_path / "hour.wav", "w", RATE, 1) as file:
        for _ in range(60):
            file.write(minute)

    tracemalloc.start()
    transcript = Recognizer(OneWordAPiece(), RATE).transcribe(tmp_path / "hour.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert transcript.duration == 3600 and transcript.words[-1].end > 3580
    assert peak < 3600 * RATE  # a quarter of the samples


@pytest.mark.parametrize(
    ("audio", "rate", "message"),
    [
        (np.zeros(9), None, "needs its rate"),
        (np.zeros(9), 16, "sample rate of 16 Hz"),
        (np.full(9, 3000.0), RATE, "divide it by 32768"),
        ([1, 2, 3], RATE, "holds int64"),
        (np.full(9, np.nan), RATE, "not finite"),
        (np.zeros((2, 2, 2)), RATE, "3 axes"),
        ("nowhere.wav", None, "nowhere.wav cannot be opened"),
    ],
)
def test_bad_audio_is_explained(recognizer, audio, rate, message):
    with pytest.raises(ChainlabError, match=message):
        recognizer.transcribe(audio, rate)


def test_a_bundle_that_cannot_be_used_is_explained(bundle, tmp_path):
    with pytest.raises(ChainlabError, match="no model bundle"):
        Recognizer.load(tmp_path)
    copy = shutil.copytree(bundle, tmp_path / "model")
    (copy / "graph/HCLG.arrays").write_text("damaged")
    with pytest.raises(ChainlabError, match=r"HCLG.arrays: is cut short"):
        Recognizer.load(copy)
    (copy / "graph/HCLG.arrays").unlink()
    with pytest.raises(ChainlabError, match=r"HCLG.arrays: is missing"):
        Recognizer.load(tmp_path)
    (copy / "bundle.json").write_text('{"version": 99}')
    with pytest.raises(ChainlabError, match="newer chainlab"):
        Recognizer.load(copy)


def test_a_bundle_with_only_the_first_releases_contents_works(bundle, utterance, tmp_path):
    """Nor has it word boundaries, like one whose lang directory came from elsewhere."""
    copy = shutil.copytree(bundle, tmp_path / "model")
    manifest = json.loads((copy / "bundle.json").read_text())
    del manifest["files"], manifest["lexicon_source"], manifest["punctuation"]
    (copy / "bundle.json").write_text(json.dumps(manifest))
    for name in ("global_cmvn.stats", "lang/phones/word_boundary.int"):
        (copy / name).unlink()
    assert Recognizer.load(copy).transcribe(utterance.audio).text == " ".join(utterance.words)
