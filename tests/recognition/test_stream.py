import io
import json
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr

from chainlab import ChainlabError, Recognizer
from chainlab.audio.reading import to_integers
from chainlab.files.archives import unpack
from chainlab.scoring.error_rate import count_errors
from prerequisites import ROOT
from speech import RATE, best_learnt, join_with_gaps, learnt


@pytest.fixture(scope="module")
def recognizer(bundle):
    return Recognizer.load(bundle)


@pytest.fixture(scope="module")
def talk(tiny_run):
    """Utterances with long pauses after them, as int16, and where each one's sound is."""
    utterances, parts, spans = learnt(tiny_run)[10:18], [], []
    for utterance in utterances:
        samples, (span,) = join_with_gaps([utterance])
        spans.append(np.add(span, sum(map(len, parts)) / RATE))
        parts += [samples, np.zeros(2 * RATE, np.float32)]
    return utterances, to_integers(np.concatenate(parts)), spans


def listen(recognizer, pieces, rate=RATE):
    stream = recognizer.stream(sample_rate=rate)
    return [*(each for piece in pieces for each in stream.accept(piece)), stream.finish()]


def test_utterances_end_at_pauses_and_are_timed_from_the_start(recognizer, talk):
    utterances, samples, spans = talk

    *ended, last = listen(recognizer, [samples])

    said = {number: each.words for number, each in enumerate(utterances)}
    assert count_errors(said, dict(enumerate(each.text.split() for each in ended))).rate < 15
    times = [(each.words[0].start, each.words[-1].end) for each in ended]
    assert (np.abs(np.subtract(times, spans)) < 0.15).mean() >= 0.8
    assert all(each.words[-1].end <= each.duration for each in ended)
    assert (last.text, last.duration) == ("", len(samples) / RATE)


@pytest.mark.parametrize("rate", [RATE, 44100])
def test_the_result_does_not_depend_on_the_pieces(recognizer, talk, rate):
    samples = soxr.resample(talk[1][: 9 * RATE], RATE, rate)
    cuts = [0, 0, 1, *sorted(np.random.default_rng(0).integers(1, len(samples), 200)), len(samples)]
    content = samples.tobytes()
    whole = listen(recognizer, [samples], rate)
    assert len(whole) > 2 and whole[0].words
    for pieces in (
        np.split(samples, cuts),
        np.split(samples[:, None] / 32768, cuts),
        [content[start:end] for start, end in pairwise([*cuts, len(content)])],
    ):
        assert listen(recognizer, pieces, rate) == whole


@pytest.mark.parametrize(("channels", "encoding"), [(1, "PCM_16"), (2, "PCM_24"), (2, "FLOAT")])
def test_a_wav_header_says_how_the_stream_is_read(recognizer, talk, channels, encoding):
    samples, file = talk[1][: 5 * RATE], io.BytesIO()
    soundfile.write(file, np.tile(samples[:, None] / 2**15, channels), RATE, encoding, format="WAV")
    content = file.getvalue()
    pieces = [content[a:b] for a, b in pairwise([0, 3, 11, 30, 41, 1001, len(content)])]
    meant = listen(recognizer, [samples])
    assert meant[0].words and listen(recognizer, pieces, rate=44100) == meant


@pytest.mark.parametrize(("format", "encoding"), [("FLAC", None), ("OGG", None), ("WAV", "GSM610")])
def test_a_compressed_stream_is_refused(recognizer, talk, format, encoding):
    soundfile.write(file := io.BytesIO(), talk[1][:RATE], RATE, encoding, format=format)
    with pytest.raises(ChainlabError, match="convert it"):
        listen(recognizer, [file.getvalue()])


@pytest.mark.parametrize("scale", [1, 2**16])
def test_int32_may_hold_16_or_32_bits(recognizer, talk, scale):
    samples = talk[1][: 5 * RATE]
    wide = samples.astype(np.int32) * scale
    assert listen(recognizer, np.split(wide, 50)) == listen(recognizer, [samples])
    assert recognizer.transcribe(wide, RATE) == recognizer.transcribe(samples, RATE)


def test_partial_text_grows_and_finish_gives_the_rest(recognizer, tiny_run, bundle):
    utterance = best_learnt(tiny_run, bundle)
    stream, lengths = recognizer.stream(sample_rate=RATE), []
    for piece in soundfile.blocks(utterance.audio, RATE // 10):
        assert not stream.accept(piece)
        lengths.append(len(stream.partial.split()))
    assert lengths[0] == 0 and len(set(lengths)) > 3
    assert stream.finish().text == " ".join(utterance.words)
    with pytest.raises(ChainlabError, match="is finished"):
        stream.accept(b"")


def test_threads_share_a_model(recognizer, talk):
    parts = [np.array_split(part, 50) for part in np.array_split(talk[1], 4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda pieces: listen(recognizer, pieces), parts))
    assert together == [listen(recognizer, pieces) for pieces in parts]


@pytest.mark.parametrize("length", [0, 1, 200, 12 * RATE])
def test_silence_has_no_utterances(recognizer, length):
    (only,) = listen(recognizer, [np.zeros(length)])
    assert (only.text, only.duration) == ("", length / RATE)


def test_a_stream_keeps_nothing_of_what_has_ended(recognizer, talk):
    stream, held = recognizer.stream(sample_rate=RATE), []
    tracemalloc.start()
    for _ in range(4):
        stream.accept(talk[1])
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[0] < talk[1].nbytes


def test_a_bad_piece_is_explained_and_the_stream_goes_on(recognizer, talk):
    with pytest.raises(ChainlabError, match="sample rate of 16 Hz"):
        recognizer.stream(sample_rate=16)
    stream = recognizer.stream(sample_rate=RATE)
    for piece, message in [(np.zeros((9, 2)), "one channel"), (np.full(9, np.nan), "not finite")]:
        with pytest.raises(ChainlabError, match=message):
            stream.accept(piece)
    assert stream.accept(talk[1][: 5 * RATE])[0] == listen(recognizer, [talk[1][: 5 * RATE]])[0]


def released(name, folder):
    """A model of a language of tones, a sentence, and that twice with long pauses."""
    unpack(ROOT / "tests/compatibility/stored/2/files.tar.xz", folder)
    samples = soundfile.read(folder / "sample.wav")[0]
    quiet = np.random.default_rng(0).normal(0, samples[:400].std(), 4 * RATE - len(samples))
    recognizer = Recognizer.load(*folder.glob(f"{name}/exp/*/model"))
    return recognizer, samples, np.r_[samples, quiet, samples, quiet]


def test_a_released_model_with_ivectors_streams(tmp_path):
    recognizer, once, twice = released("chain", tmp_path)
    first, second, _ = listen(recognizer, [twice])
    assert first.text == second.text == recognizer.transcribe(once, RATE).text != ""
    assert second.words[0].start == pytest.approx(4 + first.words[0].start)
    assert recognizer.stream(RATE).accept(np.r_[once, np.zeros(3 * RATE)]), "muting is a pause"


def test_a_ctc_model_gives_each_utterance_at_its_end(tmp_path):
    recognizer, once, twice = released("transformer", tmp_path)
    stream = recognizer.stream(sample_rate=RATE)

    assert (stream.accept(once), stream.partial) == ([], "")
    first, second = stream.accept(twice[len(once) :])

    assert first == recognizer.transcribe(twice[: round(first.duration * RATE)], RATE)
    assert first.duration < 1.5 and 3.5 < second.words[0].start < second.duration < 5.5


def test_the_command_prints_json_lines(chainlab, bundle, recognizer, talk, monkeypatch):
    source = io.TextIOWrapper(io.BufferedReader(io.BytesIO(talk[1].tobytes())))
    monkeypatch.setattr(sys, "stdin", source)

    output = chainlab("transcribe", bundle, "-", "--stream", "--sample-rate", RATE).out

    lines = list(map(json.loads, output.splitlines()))
    expected = [each.text for each in listen(recognizer, [talk[1]])]
    assert [line["text"] for line in lines if "text" in line] == expected
    assert lines[0]["partial"]
    assert "--sample-rate N" in chainlab("transcribe", bundle, "-", "--stream", status=2).err
