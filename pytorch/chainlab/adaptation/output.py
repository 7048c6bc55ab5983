"""The folder that an adaptation fills. It is a bundle only once it is whole."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chainlab.bundle.manifest import CONTENTS, MANIFEST, Bundle
from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.folders import visible_files
from chainlab.jobs.lock import DirectoryLock

_SCRATCH, _REQUEST = ".adapting", "request"


def check_output(model: Bundle, output: Path, force: bool) -> None:
    place, source = output.resolve(), model.path.resolve()
    if place.is_relative_to(source):
        raise InputError(output, "is the model itself, or within it; choose another place")
    if output.is_file():
        raise InputError(output, "is a file, where a folder is to go; choose another place")
    is_unfinished = (output / _SCRATCH).exists() and not (output / MANIFEST).exists()
    if output.exists() and any(output.iterdir()) and not (force or is_unfinished):
        raise InputError(output, "exists; give --force to replace it, or choose another place")


class Output:
    def __init__(self, path: Path) -> None:
        self.path, self.scratch = path, path / _SCRATCH

    def once(self, name: str, step: Callable[[], None]) -> None:
        """Unless an earlier run of the same request finished it."""
        if not (done := self.scratch / f"{name}.done").exists():
            step()
            done.touch()

    def copy_of(self, model: Bundle) -> None:
        for part in (model.path / name for name in CONTENTS):
            for file in [part] if part.is_file() else visible_files(part):
                target = self.path / file.relative_to(model.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)  # it may be a link to the model's own
                shutil.copyfile(file, target)


@contextmanager
def filling(path: Path, settings: object, inputs: Iterable[Path]) -> Iterator[Output]:
    """Work that was done for the same `settings` and `inputs` is kept until the block has ended."""
    output, request = Output(path), _fingerprint(settings, inputs, path)
    record = output.scratch / _REQUEST
    with DirectoryLock(path, "adapt"):
        _remove_bundle(path)
        if not (record.exists() and record.read_text() == request):
            shutil.rmtree(output.scratch, ignore_errors=True)
            output.scratch.mkdir()
            write_text(record, request)
        yield output
        shutil.rmtree(output.scratch)


def _remove_bundle(path: Path) -> None:
    """Only the files that its manifest lists. A left-over LM would be used with the new graph."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        for name in json.loads((path / MANIFEST).read_bytes())["files"]:
            if Path(name).parts[0] in CONTENTS and ".." not in Path(name).parts:
                (path / name).unlink(missing_ok=True)
    (path / MANIFEST).unlink(missing_ok=True)


def _fingerprint(settings: object, inputs: Iterable[Path], output: Path) -> str:
    digest = hashlib.sha256(ascii(settings).encode())
    for path in inputs:
        for file in [path] if path.is_file() else visible_files(path):
            if file.exists() and not file.absolute().is_relative_to(output.absolute()):
                digest.update(ascii((file, file.stat().st_size, file.stat().st_mtime_ns)).encode())
    return digest.hexdigest()
