"""TensorBoard's event files.

torch's SummaryWriter writes from a thread, which a full disk ends with a traceback, and opens its
file anew for each scalar, which is slow on NFS.
"""

import io
import struct
import textwrap
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from tensorboard.compat.proto.event_pb2 import Event, SessionLog  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

from chainlab.audio.reading import encode_wav, to_integers
from chainlab.training.media import Audio, Image, Media

_PREFIX = "events.out.tfevents"
_HEADER = struct.Struct("<QI")  # a record's length, and that number's checksum
_CHECKSUM_BYTES = 4


class Board:
    """What earlier runs logged from `first_step` on is hidden, as those steps are run again."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        # TensorBoard reads the files in the order of their names, so these hold no time.
        suffixes = (path.suffix[1:] for path in folder.glob(f"{_PREFIX}.*"))
        number = max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0) + 1
        self._file = (folder / f"{_PREFIX}.{number:06}").open("wb")
        self._records = RecordWriter(self._file)
        self._write(file_version="brain.Event:2")
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, values: Mapping[str, float | Media]) -> None:
        entries = [{"tag": tag, **_fields(value)} for tag, value in values.items()]
        self._write(step=step, summary={"value": entries})

    def close(self) -> None:
        self._file.close()

    def _write(self, **fields: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self._file.flush()


def _fields(value: float | Media) -> dict[str, Any]:
    match value:
        case str():
            # TensorBoard reads text as Markdown, which leaves an indented block as it is.
            lines = textwrap.indent(value, " " * 4).encode()
            tensor = {"dtype": "DT_STRING", "string_val": [lines]}
            return {"tensor": tensor, "metadata": {"plugin_data": {"plugin_name": "text"}}}
        case Image(values):
            from matplotlib.image import imsave  # only some tasks wait for it

            imsave(png := io.BytesIO(), values, cmap="magma", origin="lower", format="png")
            height, width = values.shape
            image = {"height": height, "width": width, "encoded_image_string": png.getvalue()}
            return {"image": image}
        case Audio(samples, rate):
            audio = {"encoded_audio_string": encode_wav(to_integers(samples), rate)}
            return {"audio": {**audio, "sample_rate": rate, "content_type": "audio/wav"}}
    return {"simple_value": value}


def read_scalars(folder: Path, tags: Collection[str]) -> dict[str, list[tuple[float, float]]]:
    """Steps and values, as TensorBoard shows them. Its own reader is slow without TensorFlow."""
    curves: dict[str, list[tuple[float, float]]] = {tag: [] for tag in tags}
    for path in sorted(folder.glob(f"{_PREFIX}.*")):
        for event in _events(path):
            if event.HasField("session_log"):
                curves = {tag: [p for p in own if p[0] < event.step] for tag, own in curves.items()}
            for value in event.summary.value:
                if value.tag in curves:
                    curves[value.tag].append((event.step, value.simple_value))
    return curves


def _events(path: Path) -> Iterator[Any]:
    """Up to a torn record, which a running or killed training may have left."""
    size = path.stat().st_size
    with path.open("rb") as file, suppress(struct.error, DecodeError):
        while (length := _HEADER.unpack(file.read(_HEADER.size))[0]) <= size - file.tell():
            yield Event.FromString(file.read(length))
            file.read(_CHECKSUM_BYTES)
