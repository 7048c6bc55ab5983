"""What a step keeps in its directory: what it started from, how far it came, and what it wrote."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from chainlab.errors import ChainlabError
from chainlab.files.atomic import write_text

RECORD_VERSION = 3


@dataclass(frozen=True)
class Record:
    """The first five fields hold the step's flags of those names: see `step.py`."""

    settings: dict[str, str] = field(default_factory=dict)
    minimums: dict[str, float] = field(default_factory=dict)
    goals: dict[str, str] = field(default_factory=dict)
    revisions: dict[str, str] = field(default_factory=dict)
    conditions: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)
    """Digests, by path."""
    audio: dict[str, str] = field(default_factory=dict)
    """For each input that is, holds or lists audio, a digest that is the same if that moves."""
    sampled_audio: dict[str, str] = field(default_factory=dict)
    """What version 2 had in its place, until the step is next found to be current."""
    files: dict[str, str] | None = None
    """Fingerprints of what the step wrote, once it is done. None if unknown, as in version 1."""
    state: Literal["clearing", "started", "done"] = "clearing"
    process: str = ""
    """Identifies the step's shell while it runs."""
    version: int = RECORD_VERSION

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > RECORD_VERSION:
                raise ChainlabError(f"{path.parent} was written by a newer chainlab; upgrade")
            return cls(**_upgrade(stored))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, KeyError, TypeError):
            return cls()  # ours, but of unknown state

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        fields = asdict(replace(self, version=RECORD_VERSION))
        write_text(path, json.dumps(fields, indent=1, sort_keys=True))


def _upgrade(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["version"] == 2:
        return stored | {"audio": {}, "sampled_audio": stored.get("audio", {})}
    return stored
