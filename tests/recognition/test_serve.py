"""`chainlab serve`, with the clients that people have; and commands and captions from `english`."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import openai
import pytest
import soundfile
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from chainlab import Recognizer
from chainlab.audio.reading import read_samples
from chainlab.audio.source import AudioSource
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from jobs.processes import CHAINLAB
from prerequisites import require

RATE, TIMER = 16000, "[please] set a timer for {1..60:minutes} minutes"


@contextmanager
def serving(*flags, token=""):
    command = [CHAINLAB, "serve", "english", "--port=0", *flags]
    environment = os.environ | {"CHAINLAB_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield next(found[1] for x in server.stderr if (found := re.search("http://(.*)", x)))
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def address():
    with serving("--max-megabytes=1", "--max-minutes=1", "--max-requests=3") as address:
        yield address


@pytest.fixture(scope="module")
def english():
    return Recognizer.load("english")


@pytest.fixture(scope="module")
def speech(shared, tmp_path_factory):
    dev = sorted(read_corpus(shared / "corpora/librispeech/dev")[1], key=lambda each: each.id)
    clip, path = (
        next(x for x in dev if 18 < len(x.words) < 25),
        tmp_path_factory.mktemp("a") / "a.wav",
    )
    soundfile.write(path, read_samples(source_of(clip), RATE), RATE)
    return path


def client(address, key="none"):
    return openai.OpenAI(
        base_url=f"http://{address}/v1", api_key=key, max_retries=0
    ).audio.transcriptions


def converse(address, path, **config):
    """As vosk-server's own clients do. Returns the answers."""
    content, answers = read_samples(AudioSource.of_file(path), RATE).tobytes(), []
    with connect(f"ws://{address}", proxy=None) as link:
        link.send(json.dumps({"config": {"sample_rate": RATE, **config}}))
        for message in (
            *(content[n : n + 8000] for n in range(0, len(content), 8000)),
            '{"eof" : 1}',
        ):
            link.send(message)
            answers.append(json.loads(link.recv()))
    return answers


def spoken(tmp_path, text):
    require(shutil.which("espeak-ng"), "needs espeak-ng")
    subprocess.run(["espeak-ng", "-ven-us", "-s150", "-w", tmp_path / "a.wav", text], check=True)
    return tmp_path / "a.wav"


def test_openais_client_gets_the_words_of_transcribe(address, english, speech):
    expected, request = english.transcribe(speech), {"model": "whisper-1", "file": speech}
    assert client(address).create(**request).text == expected.text
    found = client(address).create(
        **request, response_format="verbose_json", timestamp_granularities=["word", "segment"]
    )
    assert [(x.word, x.start, x.end) for x in found.words] == [
        (x.text, x.start, x.end) for x in expected.words
    ]
    assert " ".join(each.text for each in found.segments) == expected.text
    assert client(address).create(**request, response_format="srt").startswith("1\n00:00:0")


def test_a_websocket_gets_growing_partial_text_and_then_those_words(address, english, speech):
    answers = converse(address, speech)
    final = " ".join(filter(None, (each.get("text") for each in answers)))
    assert final == english.transcribe(speech).text
    lengths = [len(each["partial"].split()) for each in answers if "partial" in each]
    assert lengths[7] >= 2 and abs(max(lengths) - len(final.split())) <= 4


def test_each_stream_has_its_own_grammar(address, tmp_path):
    audio = spoken(tmp_path, "please set a timer for 19 minutes")
    slots = [
        x["slots"] for x in converse(address, audio, phrase_list=[TIMER, "[unk]"]) if "slots" in x
    ]
    assert slots == [{"minutes": 19}]
    assert not any(x.get("text") for x in converse(address, audio, phrase_list=["yes", "no"]))


def test_a_number_outside_the_range_is_not_taken_for_one_within(chainlab, tmp_path):
    (grammar := tmp_path / "grammar").write_text(TIMER)

    def heard(number, *flags):
        audio = spoken(tmp_path, f"set a timer for {number} minutes")
        return json.loads(
            chainlab(
                "transcribe", "english", audio, "--grammar", grammar, "--format=json", *flags
            ).out
        )

    assert heard(42)["slots"] == {"minutes": 42} and not heard(90)["text"]
    assert not heard(42, "--leniency=0")["text"]


def test_bad_and_abandoned_requests_harm_no_other(address, speech, tmp_path):
    soundfile.write(long := tmp_path / "long.flac", [0.0] * 8000 * 61, 8000)
    playlist = f"ffconcat version 1.0\nfile {speech}\n".encode()
    for file, status in ((b"no audio", 400), (playlist, 400), (long, 413)):
        with pytest.raises(openai.APIStatusError) as caught:
            client(address).create(model="any", file=file)
        assert caught.value.status_code == status
    host, port = address.split(":")
    start = f"POST /v1/audio/transcriptions HTTP/1.1\r\nHost: {address}\r\n"
    start += "Content-Type: multipart/form-data; boundary=x\r\nContent-Length: "
    with socket.create_connection((host, port)) as raw:
        raw.sendall(f"{start}{10**9}\r\n\r\n".encode())
        assert b" 413 " in raw.recv(99)
    for _ in range(3):
        with socket.create_connection((host, port)) as raw:
            raw.sendall(f"{start}5000\r\n\r\n--x".encode())
            raw.shutdown(socket.SHUT_WR)
            raw.recv(99)
    with connect(f"ws://{address}", proxy=None) as link:
        link.send('{"config": {"sample_rate": "fast"}}')
        assert "sample_rate" in json.loads(link.recv())["error"]
    assert client(address).create(model="any", file=speech).text


def test_it_refuses_past_its_limit_and_other_sites_pages(address):
    url = f"ws://{address}"
    with (
        pytest.raises(InvalidStatus, match="403"),
        connect(url, origin="https://example.org", proxy=None),
    ):
        pass
    with ExitStack() as links:
        for _ in range(3):
            links.enter_context(connect(url, proxy=None))
        with pytest.raises(InvalidStatus, match="429"):
            links.enter_context(connect(url, proxy=None))


def test_other_machines_need_a_token(chainlab, speech, monkeypatch):
    monkeypatch.delenv("CHAINLAB_TOKEN", raising=False)
    assert "CHAINLAB_TOKEN" in chainlab("serve", "english", "--host=0.0.0.0", status=1).err
    with serving("--no-second-pass", token="sesame") as address:
        with pytest.raises(openai.AuthenticationError):
            client(address, "wrong").create(model="any", file=b"")
        assert client(address, "sesame").create(model="any", file=speech).text
        with connect(f"ws://{address}/?token=sesame", proxy=None) as link:
            link.send('{"eof": 1}')
            assert json.loads(link.recv()) == {"text": ""}


def test_slots_are_those_of_the_last_phrase(tmp_path):
    recognizer = Recognizer.load("english", grammar=[TIMER, "cancel it"])
    found = recognizer.transcribe(spoken(tmp_path, "set a timer for 42 minutes. cancel it."))
    assert found.text.endswith("MINUTES CANCEL IT") and found.slots == {}
    assert found.words[-3].slots == {"minutes": 42}
