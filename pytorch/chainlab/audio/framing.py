"""Whether a WAV or Ogg file ends where it says. FFmpeg reads what is there, and does not tell."""

import os
import re
import struct
from enum import Enum, auto
from typing import BinaryIO

# Programs that write WAV to a pipe cannot know its size, and give 0, or one from here upwards.
_UNKNOWN_SIZE = 0x7F000000
_CHUNK = struct.Struct("<4sI")
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_MAX_CHUNKS = 100
_PLAIN_PCM = b"\1\0"
_OGG_HEADER, _LARGEST_OGG_PAGE = 27, 65307
_LAST_OGG_PAGE = 4
_MIN_LOSS_SECONDS, _MAX_SLACK_SECONDS, _MAX_SLACK_SHARE = 0.1, 0.5, 0.1


class Framing(Enum):
    PLAIN_WAV = auto()
    """PCM, with a header that is right."""
    WRONG_LENGTH = auto()
    """The samples go on to the end of the file, whatever the header says."""
    TRUNCATED = auto()
    OTHER = auto()


def is_real_loss(lacking: float, promised: float) -> bool:
    """Whether a file that lacks so many of the seconds that its header promises is truncated.

    Recorders often stop with their last buffer unwritten, which holds the silence after the speech.
    """
    return lacking > max(_MIN_LOSS_SECONDS, min(_MAX_SLACK_SECONDS, _MAX_SLACK_SHARE * promised))


def check_framing(stream: BinaryIO) -> Framing:
    """The stream is left at its start."""
    size = stream.seek(0, os.SEEK_END)
    start = _read_at(stream, 0, 12)
    if start.startswith(b"RIFF") and start.endswith(b"WAVE"):
        framing = _check_wav(stream, size)
    elif start.startswith(b"OggS"):
        tail = _read_at(stream, max(0, size - _LARGEST_OGG_PAGE), _LARGEST_OGG_PAGE)
        framing = Framing.TRUNCATED if _ends_within_a_page(tail) else Framing.OTHER
    else:
        framing = Framing.OTHER
    stream.seek(0)
    return framing


def _check_wav(stream: BinaryIO, file_size: int) -> Framing:
    place, encoding, byte_rate = 12, b"", 1
    for _ in range(_MAX_CHUNKS):
        if place + _CHUNK.size > file_size:
            break
        name, size = _CHUNK.unpack(_read_at(stream, place, _CHUNK.size))
        body = place + _CHUNK.size
        place = body + size + size % 2
        if name == b"fmt ":
            fields = stream.read(12)
            encoding, byte_rate = fields[:2], int.from_bytes(fields[8:], "little") or 1
        elif name == b"data":
            if (lacking := body + size - file_size) > 0:
                # Some writers count the header too.
                is_mistake = size >= _UNKNOWN_SIZE or lacking <= body
                is_loss = not is_mistake and is_real_loss(lacking / byte_rate, size / byte_rate)
                return Framing.TRUNCATED if is_loss else Framing.WRONG_LENGTH
            # Not all writers pad a chunk of odd size.
            if not any(_is_past_samples(stream, end, file_size) for end in (place, body + size)):
                return Framing.WRONG_LENGTH
            return Framing.PLAIN_WAV if encoding == _PLAIN_PCM else Framing.OTHER
    return Framing.OTHER


def _is_past_samples(stream: BinaryIO, place: int, file_size: int) -> bool:
    """Whether the file ends here, or goes on with another chunk or a tag."""
    header = _read_at(stream, place, _CHUNK.size)
    if len(header) < _CHUNK.size or header.startswith((b"ID3", b"TAG")):
        return True
    name, size = _CHUNK.unpack(header)
    return bool(_CHUNK_NAME.fullmatch(name)) and place + size <= file_size


def _ends_within_a_page(tail: bytes) -> bool:
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    if len(page) < _OGG_HEADER:
        return True
    body = _OGG_HEADER + page[_OGG_HEADER - 1]
    end = body + sum(page[_OGG_HEADER:body])
    return len(page) < end if page[5] & _LAST_OGG_PAGE else len(page) != end


def _read_at(stream: BinaryIO, place: int, count: int) -> bytes:
    stream.seek(place)
    return stream.read(count)
