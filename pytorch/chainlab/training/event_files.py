"""TensorBoard's event files: their order, and the scalars in them. This needs no torch."""

import re
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from tensorboard.compat.proto.event_pb2 import Event  # type: ignore[import-untyped]

_PREFIX = "events.out.tfevents."
_NUMBERED = re.compile(r"events\.out\.tfevents\.\d{6}")
_HEADER = struct.Struct("<QI")  # a record's length, and that number's checksum
_CHECKSUM_BYTES = 4


def number_event_files(folder: Path) -> None:
    """Rename the files of earlier runs, so that the next one sorts after them.

    TensorBoard reads files in the order of their names. A new file is named after the time, on
    which hosts may disagree, but any time sorts after a number of this form.
    """
    last = 0
    for path in _event_files(folder):
        if _NUMBERED.fullmatch(path.name):
            last = int(path.name.removeprefix(_PREFIX))
        else:
            last += 1
            path.rename(folder / f"{_PREFIX}{last:06}")


def read_scalars(folder: Path, tags: Collection[str]) -> dict[str, list[tuple[float, float]]]:
    """Steps and values, as TensorBoard shows them. Its own reader is slow without TensorFlow."""
    curves: dict[str, list[tuple[float, float]]] = {tag: [] for tag in tags}
    for path in _event_files(folder):
        for event in _events(path):
            if event.HasField("session_log"):
                curves = {tag: [p for p in own if p[0] < event.step] for tag, own in curves.items()}
            for value in event.summary.value:
                if value.tag in curves:
                    curves[value.tag].append((event.step, value.simple_value))
    return curves


def _event_files(folder: Path) -> list[Path]:
    """From the oldest to the newest."""
    paths = folder.glob(f"{_PREFIX}*")
    return sorted(paths, key=lambda path: (not _NUMBERED.fullmatch(path.name), path.name))


def _events(path: Path) -> Iterator[Any]:
    """Up to a torn record, which a running or killed training may have left."""
    size = path.stat().st_size
    with path.open("rb") as file, suppress(struct.error, DecodeError):
        while (length := _HEADER.unpack(file.read(_HEADER.size))[0]) <= size - file.tell():
            yield Event.FromString(file.read(length))
            file.read(_CHECKSUM_BYTES)
