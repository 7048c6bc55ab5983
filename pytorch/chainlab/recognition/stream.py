"""`Stream`: recognition of audio as it arrives."""

import numpy as np
import soxr
from numpy.typing import ArrayLike

from chainlab.audio.distortion import Signal
from chainlab.audio.streaming import array_blocks
from chainlab.errors import AudioError, ChainlabError
from chainlab.recognition.listening import Listener
from chainlab.transcripts.words import Transcript

_BLOCK_SECONDS = 0.2


class Stream:
    """One source of audio, such as a microphone. One thread at a time may use it.

    It works in blocks of its own, so the result does not depend on how the audio was cut.
    """

    def __init__(self, listener: Listener, given_rate: float, model_rate: int) -> None:
        """Internal: use `Recognizer.stream`."""
        self._listener, self._rate = listener, given_rate
        self._held = self._as_signal(np.zeros(0))  # which checks the rate
        self._odd_byte = b""
        self._block = round(_BLOCK_SECONDS * given_rate)
        self._resampler = None
        if given_rate != model_rate:
            self._resampler = soxr.ResampleStream(given_rate, model_rate, 1)
        self._is_finished = False

    def accept(self, piece: bytes | bytearray | ArrayLike) -> list[Transcript]:
        """Return the utterances that this piece ended.

        It is one channel: floats within ±1, int16, or the little-endian bytes of int16.
        """
        self._check_is_open()
        if isinstance(piece, bytes | bytearray):
            content = self._odd_byte + piece
            piece = np.frombuffer(content, "<i2", len(content) // 2)
            self._odd_byte = content[piece.nbytes :]
        samples = np.concatenate([self._held, self._as_signal(piece)])
        whole = len(samples) - len(samples) % self._block
        self._held = samples[whole:].copy()
        ended = [self._listen(block) for block in samples[:whole].reshape(-1, self._block)]
        return [transcript for transcript in ended if transcript]

    @property
    def partial(self) -> str:
        """The current utterance's text so far. It may yet change."""
        return "" if self._is_finished else self._listener.partial()

    def finish(self) -> Transcript:
        """End the stream, and return what is left of it, which may have no words."""
        self._check_is_open()
        self._is_finished = True
        ended, last = self._listen(self._held), self._listener.finish()
        return Transcript((ended.words if ended else ()) + last.words, last.duration)

    def _listen(self, block: Signal) -> Transcript | None:
        if self._resampler:
            block = self._resampler.resample_chunk(block, last=self._is_finished)
        return self._listener.accept(block)

    def _as_signal(self, piece: ArrayLike) -> Signal:
        samples = np.asarray(piece)
        if samples.ndim > 1 and samples.size not in (0, *samples.shape):
            raise AudioError(f"the piece has the shape {samples.shape}; give one channel")
        blocks = array_blocks(samples.ravel(), round(self._rate), round(self._rate))
        return np.concatenate([np.zeros(0, np.float32), *blocks])

    def _check_is_open(self) -> None:
        if self._is_finished:
            raise ChainlabError("this stream is finished; start another with recognizer.stream")
