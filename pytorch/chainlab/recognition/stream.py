"""`Stream`: recognition of audio as it arrives."""

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from chainlab.audio.conversion import holds_16_bits, to_floats, to_mono
from chainlab.audio.pcm_stream import PcmStream
from chainlab.audio.streaming import array_blocks
from chainlab.errors import AudioError, ChainlabError
from chainlab.recognition.online import OnlineDecoder
from chainlab.transcripts.words import Transcript

_BLOCK_SECONDS = 0.2


class Stream:
    """One source of audio, such as a microphone. One thread at a time may use it.

    It works in blocks of its own, so the result does not depend on how the audio was cut.
    """

    def __init__(self, online_decoder: OnlineDecoder, given_rate: float, model_rate: int) -> None:
        """Internal: use `Recognizer.stream`."""
        self._decoder, self._model_rate, self._bytes = online_decoder, model_rate, PcmStream()
        self._is_finished = self._has_32_bits = False
        self._set_rate(given_rate)
        self._held = np.zeros((0, 1), np.float32)
        """[samples, channels]: less than a block."""

    def accept(self, piece: bytes | bytearray | ArrayLike) -> list[Transcript]:
        """Return the utterances that this piece ended.

        It is one channel: floats within ±1, int16, or the little-endian bytes of int16. Bytes that
        start with a WAV header are read as that says, whatever rate the stream was given.
        """
        self._check_is_open()
        if isinstance(piece, bytes | bytearray):
            samples = self._bytes.accept(bytes(piece))
            if self._bytes.sample_rate and self._bytes.sample_rate != self._rate:
                self._set_rate(self._bytes.sample_rate)
        else:
            samples = self._as_signal(piece)[:, None]
        if len(self._held):
            samples = np.concatenate([self._held, samples])
        whole = len(samples) - len(samples) % self._block
        self._held = samples[whole:].copy()
        ended = map(self._listen, samples[:whole].reshape(-1, self._block, samples.shape[1]))
        return [transcript for transcript in ended if transcript]

    @property
    def partial(self) -> str:
        """The current utterance's text so far. It may yet change."""
        return "" if self._is_finished else self._decoder.partial()

    def finish(self) -> Transcript:
        """End the stream, and return what is left of it, which may have no words."""
        self._check_is_open()
        self._is_finished = True
        ended, last = self._listen(self._held), self._decoder.finish()
        return Transcript((ended.words if ended else ()) + last.words, last.duration)

    def _set_rate(self, rate: float) -> None:
        self._rate, self._block, self._resampler = rate, round(_BLOCK_SECONDS * rate), None
        self._as_signal(np.zeros(0))  # which checks the rate
        if rate != self._model_rate:
            self._resampler = soxr.ResampleStream(rate, self._model_rate, 1)

    def _listen(self, block: NDArray[np.float32]) -> Transcript | None:
        samples = self._as_signal(to_mono(block.T))
        if self._resampler:
            samples = self._resampler.resample_chunk(samples, last=self._is_finished)
        return self._decoder.accept(samples)

    def _as_signal(self, piece: ArrayLike) -> NDArray[np.float32]:
        samples = np.asarray(piece)
        if samples.ndim > 1 and samples.size not in (0, *samples.shape):
            raise AudioError(f"the piece has the shape {samples.shape}; give one channel")
        if samples.dtype == np.int32:
            # A quiet piece of a 32-bit stream must not be taken for a loud one of 16 bits.
            self._has_32_bits = self._has_32_bits or not holds_16_bits(samples)
            samples = to_floats(samples) if self._has_32_bits else samples
        blocks = array_blocks(samples.ravel(), round(self._rate), round(self._rate))
        return np.concatenate([np.zeros(0, np.float32), *blocks], dtype=np.float32)

    def _check_is_open(self) -> None:
        if self._is_finished:
            raise ChainlabError("this stream is finished; start another with recognizer.stream")
