"""The one reader of audio: any codec and container that FFmpeg knows, through PyAV."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from chainlab.audio.conversion import BLOCK, to_floats
from chainlab.audio.framing import Framing, check_framing, is_real_loss
from chainlab.audio.source import AudioSource
from chainlab.errors import AudioError

# FFmpeg reads our stream, and may open nothing itself. A playlist names other files and addresses.
_OPTIONS = {"protocol_whitelist": "none"}
_PCM_CONTAINERS = {"wav", "w64", "aiff", "au", "caf", "nistsphere"}
_CONTAINERS_WITH_LENGTH = {"flac", "mov", "aiff", "caf", "nistsphere"}
_WARM_UP_SECONDS = 0.2
_TIMESTAMP_ERROR_SECONDS = 0.1
_LONGEST_GAP_SECONDS = 600
_MAX_BAD_PACKETS, _SEEK_TRIES = 100, 30
_SPHERE_HEADER = 1024


class Block(NamedTuple):
    samples: NDArray[np.float32]
    """[channels, samples]."""
    rate: int
    """It changes within a file that was joined from several."""


@contextmanager
def decode(stream: BinaryIO, source: AudioSource) -> Iterator["Decoder"]:
    """Decode `source`'s bytes: the track that it names, or else the one that a player plays."""
    if not stream.seek(0, os.SEEK_END):
        raise AudioError(f"{source.location} is empty or truncated; copy it again")
    framing = check_framing(stream)
    if framing is Framing.TRUNCATED and not source.is_command:
        raise _truncated(source)
    options = _OPTIONS | {"ignore_length": str(int(framing is Framing.WRONG_LENGTH))}
    if framing is Framing.PLAIN_WAV:  # its header says all, and probing takes most of a clip's time
        options["max_probe_packets"] = "1"
    try:
        with av.open(
            _Forgiving(stream), "r", container_options=options, metadata_errors="ignore"
        ) as container:
            yield Decoder(container, source, framing)
    except (av.FFmpegError, _Undecodable) as error:
        raise _explained(source, stream, error) from None


class _Undecodable(OSError):
    pass


class _Forgiving:
    """FFmpeg tries places before a short file's start, and expects a code, not an exception."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.read, self.tell = stream, stream.read, stream.tell
        self.name = str(getattr(stream, "name", ""))  # headerless formats are known by suffix

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._stream.seek(offset, whence)
        except (OSError, ValueError):
            return -1


class Decoder:
    def __init__(self, container: InputContainer, source: AudioSource, framing: Framing) -> None:
        if not container.streams.audio:
            raise _Undecodable(None, "it has no sound track")
        tracks = container.streams.audio
        self.track_names = [_name_of(number, track) for number, track in enumerate(tracks)]
        is_default = [bool(each.disposition & av.stream.Disposition.default) for each in tracks]
        self.track = int(np.argmax(is_default)) if source.track is None else source.track
        if self.track not in range(len(tracks)):
            raise AudioError(
                f"{source.location} has {len(tracks)} sound track(s), so no track {self.track}; "
                "count them from 0"
            )
        self._track = tracks[self.track]
        if not (codec := self._track.codec_context):
            raise _Undecodable(None, "its codec is unknown")
        self._container, self._source = container, source
        self._format = container.format.name.partition(",")[0]
        self._origin = (container.start_time or 0) / av.time_base
        is_pcm = self._format in _PCM_CONTAINERS and codec.name.startswith("pcm_")
        self.seeks_exactly = is_pcm or self._format == "flac"
        self.is_kaldi_wav = (
            framing is Framing.PLAIN_WAV and codec.name == "pcm_s16le" and codec.channels == 1
        )
        self.sample_rate = codec.sample_rate
        if codec.name in ("opus", "libopus") and codec.extradata:
            # Opus always decodes to 48 kHz. Its header keeps the rate that was recorded.
            self.sample_rate = int.from_bytes(codec.extradata[12:16], "little") or self.sample_rate

    @property
    def stated_duration(self) -> float:
        """From the header, or FFmpeg's guess, or else 0."""
        return float((self._track.duration or 0) * (self._track.time_base or 0))

    @property
    def expected_duration(self) -> float:
        """As `stated_duration`, or else that of the whole file, which is all that some state."""
        return self.stated_duration or (self._container.duration or 0) / av.time_base

    def blocks(self, start: float = 0) -> Iterator[Block]:
        """From `start` seconds on. Silence fills the track's gaps, as in a player."""
        runs = groupby(self._placed_frames(start), lambda each: _shape_of(each[1]))
        for (rate, channels, _), run in runs:
            waiting = av.AudioFifo()
            for lead, frame in run:
                frame.pts = None
                if lead > 0:
                    yield from _drained(waiting)
                    for done in range(0, lead, BLOCK):
                        yield Block(np.zeros((channels, min(BLOCK, lead - done)), np.float32), rate)
                waiting.write(frame)
                if lead < 0:
                    waiting.read(-lead)
                if waiting.samples >= BLOCK:
                    yield from _drained(waiting)
            yield from _drained(waiting)

    def _placed_frames(self, start: float) -> Iterator[tuple[int, av.AudioFrame]]:
        """With the samples of silence before each; a negative number are to be dropped."""
        if start:
            self._seek(start - (0 if self.seeks_exactly else _WARM_UP_SECONDS))
        # With no picture to keep time with, the first sample is at 0, whatever the codec's delay.
        expected = self._origin + start if start or self._has_picture() else None
        is_first = True
        for frame, follows_damage in self._frames():
            time, lead = (expected or 0.0) if (stated := frame.time) is None else stated, 0
            if expected is None or abs(time - expected) > _LONGEST_GAP_SECONDS:
                expected = time
            elif is_first or follows_damage or time - expected > _TIMESTAMP_ERROR_SECONDS:
                lead = round((time - expected) * frame.rate)
                lead = lead if is_first else max(0, lead)
            if lead + frame.samples > 0:
                is_first = False
                expected += (lead + frame.samples) / frame.rate
                yield lead, frame

    def _seek(self, seconds: float, tries: int = _SEEK_TRIES) -> None:
        """To there, or before: FFmpeg's search fails for some places in a sound FLAC file."""
        try:
            self._container.seek(int((self._origin + max(0, seconds)) * av.time_base))
        except av.FFmpegError:
            if tries == 1:
                raise
            self._seek(seconds - 1, tries - 1)

    def _frames(self) -> Iterator[tuple[av.AudioFrame, bool]]:
        """With whether a packet was lost before each. Broadcasts and joined MP3s have a few."""
        ends, bad_packets, is_damaged = dict[int, int](), 0, False
        # Matroska states only the length of its longest stream.
        streams = list(self._container.streams) if self._format == "matroska" else [self._track]
        for packet in self._container.demux(streams):
            # Each stream ends with an empty packet, whose `stream_index` is always 0.
            if (index := packet.stream.index) == self._track.index:
                try:
                    frames = self._track.decode(packet)
                except av.InvalidDataError:
                    bad_packets, is_damaged = bad_packets + 1, True
                    if bad_packets > _MAX_BAD_PACKETS:
                        raise
                    continue
                for frame in frames:
                    if is_damaged and self._format == "flac":
                        raise _Undecodable(None, "a part of it is missing")
                    yield frame, is_damaged
                    is_damaged = False
            if packet.pts is not None:  # in ticks, as making a fraction of each takes long
                ends[index] = max(ends.get(index, 0), packet.pts + (packet.duration or 0))
        reached = max(ends.get(each.index, 0) * float(each.time_base or 0) for each in streams)
        promised = self._promised_end()
        ends_in_damage = is_damaged and self._format == "flac" and not promised
        if ends_in_damage or is_real_loss(promised - reached, promised):
            raise _truncated(self._source)

    def _promised_end(self) -> float:
        """Only where the header states it. FFmpeg guesses others from the bit rate."""
        if self._source.is_command:
            return 0
        has_xing_frame = self._format == "mp3" and self._origin > 0
        if self._format in _CONTAINERS_WITH_LENGTH or has_xing_frame:
            return self.stated_duration
        if self._format == "matroska" and not self.stated_duration:
            return (self._container.duration or 0) / av.time_base
        return 0

    def _has_picture(self) -> bool:
        cover = av.stream.Disposition.attached_pic
        return any(not each.disposition & cover for each in self._container.streams.video)


def _name_of(number: int, track: av.AudioStream) -> str:
    """As in `1 (eng Commentary)`."""
    tags = (track.language, track.metadata.get("title"))
    label = " ".join(tag for tag in tags if tag and tag != "und" and tag.isprintable())
    return f"{number} ({label})" if label else str(number)


def _shape_of(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.rate, frame.layout.nb_channels, frame.format.name


def _drained(waiting: av.AudioFifo) -> Iterator[Block]:
    if frame := waiting.read():
        samples = frame.to_ndarray()
        by_channel = samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T
        yield Block(to_floats(by_channel), frame.rate)


def _truncated(source: AudioSource) -> AudioError:
    return AudioError(f"{source.location} is truncated; copy it again")


def _explained(source: AudioSource, stream: BinaryIO, error: Exception) -> AudioError:
    stream.seek(0)
    header = stream.read(_SPHERE_HEADER)
    if header.startswith(b"NIST_1A") and b"shorten" in header:
        problem = "is compressed with shorten, in a way that FFmpeg cannot read; run sph2pipe on it"
    else:
        problem = f"is damaged or not audio ({getattr(error, 'strerror', error)})"
    return AudioError(f"{source.location} {problem}")
