"""How a long piece of work goes on after a kill: it keeps the result of each part as that ends."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from chainlab.files.atomic import write_text

_NAME_LENGTH = 24


class KeptResults:
    """A folder with a JSON file for each part. A key must change whenever its result would."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def once(self, key: str, work: Callable[[], object]) -> Any:
        """Return what `work` returns, as JSON reads it back. It runs only if that is not kept."""
        path = self._path(key)
        with suppress(FileNotFoundError, ValueError):
            return json.loads(path.read_bytes())
        text = json.dumps(work())
        self._folder.mkdir(parents=True, exist_ok=True)
        write_text(path, text + "\n")
        return json.loads(text)

    def keep_only(self, keys: Iterable[str]) -> None:
        kept = set(self._folder.glob("[0-9a-f]" * _NAME_LENGTH + ".json"))
        for path in kept.difference(map(self._path, keys)):
            path.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:_NAME_LENGTH]}.json"
