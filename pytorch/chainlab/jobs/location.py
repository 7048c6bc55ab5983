"""Tells a folder from a copy of it, in which a lock or a job's record speaks of the original."""

from pathlib import Path
from typing import NamedTuple, Self


class Location(NamedTuple):
    path: str
    inode: int

    @classmethod
    def of(cls, folder: Path) -> Self:
        return cls(str(folder.resolve()), folder.stat().st_ino)

    def is_elsewhere(self, folder: Path) -> bool:
        """Both must differ: a folder that is renamed keeps its inode, and some network file systems
        give one folder another inode on each host.
        """
        here = self.of(folder)
        return self.path != here.path and self.inode != here.inode
