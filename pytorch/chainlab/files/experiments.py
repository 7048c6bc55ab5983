"""Where a work directory's experiments keep their files.

The run with no name has `data/`, `exp/` and `conf/`, and trains in `exp/TASK`. A named one trains
in `exp/NAME`, and has a `data/`, an `exp/` and a `conf/` of its own there. Paths are relative to
the work directory.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.folders import STATE_DIR

EXPERIMENT_VERSION = 1
_MARKER = ".experiment.json"


@dataclass(frozen=True)
class Experiment:
    name: str | None = None
    task: str = ""
    location: str = ""
    """The absolute path of its home when it last ran, which its scp files still have."""

    @classmethod
    def read(cls, home: Path) -> Self | None:
        path = home / _MARKER
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > EXPERIMENT_VERSION:
                raise InputError(path, "was written by a newer chainlab; upgrade")
            return cls(home.name, stored["task"], stored["location"])
        except (ValueError, KeyError, TypeError):
            raise InputError(path, "is damaged; move its experiment out of exp/") from None

    @classmethod
    def holding(cls, path: Path) -> Self:
        is_in_exp = len(path.parts) > 1 and path.parts[0] == "exp"
        return (is_in_exp and cls.read(Path(*path.parts[:2]))) or cls()

    def write(self, work_dir: Path) -> None:
        home = work_dir / self.home
        home.mkdir(parents=True, exist_ok=True)
        stored = {"version": EXPERIMENT_VERSION, "task": self.task, "location": str(home)}
        write_text(home / _MARKER, json.dumps(stored, indent=1))

    @property
    def home(self) -> Path:
        return Path("exp", self.name) if self.name else Path()

    @property
    def resolved_config(self) -> Path:
        return self.home / "conf/resolved.yaml"

    @property
    def stage_times(self) -> Path:
        return (self.home / "conf" if self.name else STATE_DIR) / "times.json"

    def unnamed_path(self, path: Path) -> Path:
        """What the run with no name calls one of this experiment's paths."""
        if not (self.name and path.is_relative_to(self.home)):
            return path
        rest = path.relative_to(self.home)
        return rest if rest.parts[:1] in (("data",), ("exp",)) else Path("exp", self.task, rest)

    def own_path(self, unnamed: Path) -> Path:
        """The reverse."""
        if self.name and unnamed.parts[:2] == ("exp", self.task):
            return self.home.joinpath(*unnamed.parts[2:])
        return self.home / unnamed


def named_experiments(work_dir: Path) -> list[Experiment]:
    homes = sorted(marker.parent for marker in work_dir.glob(f"exp/*/{_MARKER}"))
    return [each for home in homes if (each := Experiment.read(home))]
