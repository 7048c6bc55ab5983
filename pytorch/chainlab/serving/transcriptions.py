"""OpenAI's `/v1/audio/transcriptions`."""

import math
import threading
from collections.abc import Iterator
from typing import Any

import anyio
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from chainlab.audio.distortion import Signal
from chainlab.audio.source import AudioSource
from chainlab.audio.streaming import read_blocks
from chainlab.audio.tracks import expected_duration
from chainlab.errors import AudioError, ChainlabError
from chainlab.kernels.cores import usable_cores
from chainlab.recognition.recognizer import Recognizer, transcribe_all
from chainlab.serving.limits import MAX_UPLOAD_SECONDS, Limits
from chainlab.transcripts.subtitles.cues import make_cues
from chainlab.transcripts.subtitles.formats import as_srt, as_vtt
from chainlab.transcripts.words import Transcript, between_pauses

_FORMATS = ("json", "verbose_json", "text", "srt", "vtt")
_SEGMENT_PAUSE_SECONDS, _MAX_SEGMENT_WORDS = 0.5, 40


class _TooLong(AudioError):
    pass


def refusal(status: int, message: str) -> Response:
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
    return JSONResponse({"error": error}, status)


class Transcriptions:
    def __init__(self, recognizer: Recognizer, limits: Limits) -> None:
        self._recognizer, self._limits = recognizer, limits
        # Threads of their own, so that long files keep no stream waiting.
        self._threads = anyio.CapacityLimiter(usable_cores())

    async def answer(self, request: Request) -> Response:
        stated, most = request.headers.get("content-length", ""), self._limits.megabytes * 10**6
        if not stated.isdecimal() or "transfer-encoding" in request.headers:
            return refusal(411, "send the request with a Content-Length")
        if int(stated) > most:
            return refusal(
                413, f"the file has over {self._limits.megabytes} MB; split or compress it"
            )
        if not request.headers.get("content-type", "").startswith("multipart/form-data"):
            return refusal(400, "send the audio as the field `file` of a multipart form")
        parser = MultiPartParser(request.headers, request.stream(), max_files=1, max_fields=50)
        parser.spool_max_size = most  # so that no audio reaches the disk
        try:
            with anyio.fail_after(MAX_UPLOAD_SECONDS):
                form = await parser.parse()
        except (MultiPartException, ValueError, ClientDisconnect, TimeoutError):
            return refusal(400, "the form is damaged or did not arrive whole; send it again")
        try:
            return await self._answer_form(request, form)
        finally:
            await form.close()

    async def _answer_form(self, request: Request, form: FormData) -> Response:
        file, format = form.get("file"), form.get("response_format", "json")
        if not isinstance(file, UploadFile):
            return refusal(400, "send the audio as the field `file`")
        if format not in _FORMATS or form.get("stream") == "true":
            return refusal(
                400, f"leave out `stream`, and choose a response_format of {', '.join(_FORMATS)}"
            )
        source, has_left = AudioSource("the file", content=await file.read()), threading.Event()

        async def watch() -> None:
            await request.receive()  # after the body, only a disconnection can come
            has_left.set()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            found = await anyio.to_thread.run_sync(
                self._transcribe, source, has_left, limiter=self._threads
            )
            tasks.cancel_scope.cancel()
        if isinstance(found, ChainlabError):
            return refusal(413 if isinstance(found, _TooLong) else 400, str(found))
        return _rendered(found, str(format), form)

    def _transcribe(
        self, source: AudioSource, has_left: threading.Event
    ) -> Transcript | ChainlabError:
        minutes = self._limits.minutes

        def blocks(rate: int) -> Iterator[Signal]:
            stated, seconds = expected_duration(source), 0.0
            for block in read_blocks(source, rate):
                if max(stated, seconds := seconds + len(block) / rate) > 60 * minutes:
                    raise _TooLong(f"the recording lasts over {minutes} minutes; split it")
                if has_left.is_set():
                    raise AudioError("the client has left")
                yield block

        (found,) = transcribe_all(self._recognizer, [blocks], 1)
        return found


def _rendered(found: Transcript, format: str, form: FormData) -> Response:
    if format in ("srt", "vtt"):
        cues = make_cues(found.words, found.duration)
        return PlainTextResponse(as_srt(cues) if format == "srt" else as_vtt(cues))
    if format == "text":
        return PlainTextResponse(f"{found.text}\n")
    fields: dict[str, Any] = {"text": found.text}
    if format == "verbose_json":
        fields |= {
            "task": "transcribe",
            "language": str(form.get("language", "")),
            "duration": found.duration,
        }
        kinds = form.getlist("timestamp_granularities[]") or ["segment"]
        if "word" in kinds:
            fields["words"] = [
                {"word": x.text, "start": x.start, "end": x.end} for x in found.words
            ]
        if "segment" in kinds:
            fields["segments"] = list(_segments(found))
    return JSONResponse(fields)


def _segments(found: Transcript) -> Iterator[dict[str, Any]]:
    """Only with the fields that mean something here."""
    for number, run in enumerate(
        between_pauses(found.words, _SEGMENT_PAUSE_SECONDS, _MAX_SEGMENT_WORDS)
    ):
        words = found.words[run]
        logs = [math.log(max(word.confidence, 0.01)) for word in words]
        times = {
            "start": words[0].start,
            "end": words[-1].end,
            "avg_logprob": sum(logs) / len(logs),
        }
        yield {"id": number, "text": Transcript(words, 0).text, **times}
