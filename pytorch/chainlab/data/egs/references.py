"""Egs that refer to their frames, so that a large encoder's are stored only once.

Kaldi cuts such egs from a matrix of references, as it would from features. A row of that matrix
has a mark, the number N of the archive `frames.N.ark` beside the egs, the offset of the utterance's
matrix there in two parts, and the frame's row in it. All are exact in float32.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.errors import InputError
from chainlab.files.disk_table import DiskTable
from chainlab.kaldi.archive import read_matrices, read_matrix_at
from chainlab.kaldi.egs import REFERENCE_MARK
from chainlab.kaldi.tables import split_archive_entry

_OFFSET_UNIT = 2**24


def link_frames(features: Iterable[tuple[str, str]], egs: Path) -> DiskTable[str]:
    """Link the archives of a `feats.scp` into `egs`, and give each utterance's `N:OFFSET`."""
    numbers: dict[Path, int] = {}
    places = DiskTable[str]()
    for key, location in features:
        archive, offset = split_archive_entry(location) or (Path(), "")
        if not offset.isdecimal():
            raise InputError(location, "is no archive with an offset; set egs.copy_frames=true")
        places[key] = f"{numbers.setdefault(archive, len(numbers) + 1)}:{offset}"
    for archive, number in numbers.items():
        source, link = archive.resolve(), egs / f"frames.{number}.ark"
        try:
            link.hardlink_to(source)
        except OSError:  # it lies on another file system
            link.symlink_to(source)
    return places


def references(place: str, frames: int) -> NDArray[np.float32]:
    """To the first so many frames of the utterance at a place that `link_frames` gave."""
    number, offset = map(int, place.split(":"))
    utterance = np.tile([REFERENCE_MARK, number, *divmod(offset, _OFFSET_UNIT)], (frames, 1))
    return np.column_stack([utterance, np.arange(frames)]).astype(np.float32)


class ReferredFrames:
    def __init__(self, egs: Path) -> None:
        self._egs = egs
        if not (first := egs / "frames.1.ark").is_file():
            problem = "is missing, and these egs refer to it; keep their directory whole"
            raise InputError(first, problem)
        with first.open("rb") as stream:
            self.dim: int = next(read_matrices(stream, str(first)))[1].shape[1]

    @property
    def archives(self) -> list[Path]:
        return sorted(self._egs.glob("frames.*.ark"))

    def look_up(self, rows: NDArray[np.floating]) -> NDArray[np.floating]:
        """The frames that one chunk refers to."""
        number, high, low = map(int, rows[0, 1:4])
        archive, offset = self._egs / f"frames.{number}.ark", high * _OFFSET_UNIT + low
        return read_matrix_at(f"{archive}:{offset}", rows[:, 4].astype(np.intp))
