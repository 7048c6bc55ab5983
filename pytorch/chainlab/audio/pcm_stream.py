"""A live stream's bytes: 16-bit mono samples, unless a WAV header says otherwise."""

import io
import re

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.conversion import to_floats
from chainlab.errors import AudioError

_WAV = re.compile(rb"(RIFF|RF64)....WAVE", re.DOTALL)
_OTHER_FILE = re.compile(
    rb"fLaC|OggS|ID3[\2-\4]\0|\x1aE\xdf\xa3|FORM....AIF|NIST_1A|\.snd|caff|#!AMR|....ftyp",
    re.DOTALL,
)
_SIGNATURE_BYTES, _CHUNK_HEADER_BYTES, _MAX_HEADER_BYTES = 12, 8, 2**24
_SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4}
_SAMPLE_BYTES |= {"FLOAT": 4, "DOUBLE": 8}
_CURE = "convert it on the way, as in: ffmpeg -i INPUT -f wav - | ..."


def starts_as_file(content: bytes) -> bool:
    """Whether the bytes begin with the signature of a common audio format."""
    return bool(_WAV.match(content) or _OTHER_FILE.match(content))


class PcmStream:
    """Turns bytes into samples, wherever the pieces are cut.

    A header's length is ignored, since a recorder writes it before it knows the length.
    """

    def __init__(self) -> None:
        self.sample_rate: int | None = None
        """What the header says, once one has been read."""
        self._channels, self._encoding = 1, "PCM_16"
        self._held, self._has_started = b"", False

    def accept(self, piece: bytes) -> NDArray[np.float32]:
        """Return the samples that `piece` completes, as [samples, channels]."""
        self._held += piece
        self._has_started = self._has_started or self._read_start()
        frame_bytes = self._channels * _SAMPLE_BYTES[self._encoding]
        whole = len(self._held) // frame_bytes * frame_bytes if self._has_started else 0
        content, self._held = self._held[:whole], self._held[whole:]
        if self._encoding == "PCM_16" or not content:
            return to_floats(np.frombuffer(content, "<i2").reshape(-1, self._channels))
        import soundfile

        layout = {"channels": self._channels, "samplerate": self.sample_rate, "endian": "LITTLE"}
        with soundfile.SoundFile(
            io.BytesIO(content), format="RAW", subtype=self._encoding, **layout
        ) as raw:
            return np.asarray(raw.read(dtype="float32", always_2d=True))

    def _read_start(self) -> bool:
        """Take any header off the held bytes. Return False if more bytes are needed for that."""
        if not _WAV.match(self._held):
            if starts_as_file(self._held):
                raise AudioError(f"the stream is neither bare samples nor WAV; {_CURE}")
            return len(self._held) >= _SIGNATURE_BYTES
        place = _SIGNATURE_BYTES
        while (body := place + _CHUNK_HEADER_BYTES) <= len(self._held):
            if self._held.startswith(b"data", place):
                self._read_header(self._held[:body])
                self._held = self._held[body:]
                return True
            size = int.from_bytes(self._held[place + 4 : body], "little")
            if (place := body + size + size % 2) > _MAX_HEADER_BYTES:
                raise AudioError(f"the stream's WAV header is damaged; {_CURE}")
        return False

    def _read_header(self, header: bytes) -> None:
        import soundfile

        try:
            info = soundfile.info(io.BytesIO(header))
        except soundfile.LibsndfileError:
            info = None
        if not info or info.subtype not in _SAMPLE_BYTES:
            raise AudioError(f"the stream's WAV header describes no plain samples; {_CURE}")
        self.sample_rate = info.samplerate
        self._channels, self._encoding = info.channels, info.subtype
