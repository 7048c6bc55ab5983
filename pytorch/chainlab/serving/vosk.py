"""vosk-server's WebSocket: samples in, and one JSON answer for each message of them."""

import json
from contextlib import suppress
from typing import Any

import anyio
from pydantic import BaseModel, Field, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from chainlab.errors import ChainlabError
from chainlab.recognition.recognizer import Recognizer
from chainlab.recognition.stream import Stream
from chainlab.serving.limits import MAX_IDLE_SECONDS
from chainlab.transcripts.words import Transcript

_ANY_OTHER_SPEECH = "[unk]"
_BAD_MESSAGE, _IDLE = 1008, 1001


class _Config(BaseModel):
    sample_rate: float = Field(default=8000, ge=4000, le=192000)
    phrase_list: list[str] = []
    hotwords: list[str] = []


class _Command(BaseModel):
    config: _Config | None = None
    eof: bool = False
    reset: bool = False


class VoskStreams:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer

    async def answer(self, socket: WebSocket) -> None:
        session = _Session(self._recognizer)
        with suppress(WebSocketDisconnect):
            await socket.accept()
            try:
                await self._converse(socket, session)
            except TimeoutError:
                await socket.close(_IDLE, f"nothing came for {MAX_IDLE_SECONDS} s")
            except (ChainlabError, ValueError) as error:
                await socket.send_json({"error": _explained(error)})
                await socket.close(_BAD_MESSAGE)

    async def _converse(self, socket: WebSocket, session: "_Session") -> None:
        while not session.has_ended:
            with anyio.fail_after(MAX_IDLE_SECONDS):
                message = await socket.receive()
            if message["type"] == "websocket.disconnect":
                return
            content = message["text"] if message.get("bytes") is None else message["bytes"]
            if answer := await anyio.to_thread.run_sync(session.take, content):
                await socket.send_text(json.dumps(answer, ensure_ascii=False))
        await socket.close()


class _Session:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer, self._config, self.has_ended = recognizer, _Config(), False
        self._stream: Stream | None = None

    def take(self, message: str | bytes) -> dict[str, Any] | None:
        if isinstance(message, bytes):
            stream = self._stream = self._stream or self._new_stream()
            ended = stream.accept(message)
            return _result(*ended) if ended else {"partial": stream.partial}
        command = _Command.model_validate_json(message)
        if command.config:  # as in vosk-server, what it leaves out stays
            self._config = self._config.model_copy(
                update=command.config.model_dump(exclude_unset=True)
            )
            self._stream = self._new_stream()
            return None
        if not (command.eof or command.reset):
            raise ValueError('expected samples, {"config": ...}, {"reset": 1} or {"eof": 1}')
        rest = [self._stream.finish()] if self._stream else []
        self._stream, self.has_ended = None, command.eof
        return _result(*rest)

    def _new_stream(self) -> Stream:
        config = self._config
        grammar = [phrase for phrase in config.phrase_list if phrase != _ANY_OTHER_SPEECH]
        return self._recognizer.stream(
            config.sample_rate, grammar=grammar or None, hotwords=config.hotwords or None
        )


def _result(*ended: Transcript) -> dict[str, Any]:
    whole = Transcript(tuple(word for each in ended for word in each.words), 0)
    words = [
        {"conf": x.confidence, "start": x.start, "end": x.end, "word": x.text} for x in whole.words
    ]
    extras = {"result": words, "slots": whole.slots}
    return {key: value for key, value in extras.items() if value} | {"text": whole.text}


def _explained(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'the message'}: {first['msg']}"
    return str(error)
