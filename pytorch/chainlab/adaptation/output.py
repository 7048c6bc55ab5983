"""The folder that an adaptation fills. A bundle that is there stays until the new one is whole."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chainlab.bundle.manifest import CONTENTS, MANIFEST, Bundle
from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.files.disk import explaining_full_disk
from chainlab.files.folders import visible_files
from chainlab.files.kept_results import KeptResults
from chainlab.files.merging import check_move, move_into
from chainlab.jobs.lock import DirectoryLock
from chainlab.jobs.process import STOP_SIGNALS, handling
from chainlab.lang.lm.bundled import RESCORING_LM

_SCRATCH, _REQUEST = ".adapting", "request"


def check_output(model: Bundle, output: Path, force: bool) -> None:
    place, source = output.resolve(), (model.upgraded_from or model.path).resolve()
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
        self.draft = self.scratch / "bundle"
        """Where the new bundle is written."""
        self.once = KeptResults(self.scratch).once
        """Runs a named step, unless an earlier run of the same request finished it."""

    def install(self) -> None:
        """Put the draft in the place of the old bundle. After a kill, another call finishes it."""
        check_move(self.draft, self.path)
        with handling(STOP_SIGNALS, lambda _: None):  # the run is a few renames from its end
            self.once("removal", lambda: _remove_bundle(self.path))
            move_into(self.draft, self.path, last=MANIFEST)


@contextmanager
def filling(path: Path, settings: object, inputs: Iterable[Path]) -> Iterator[Output]:
    """Install the draft that the block writes.

    If the block fails, its finished steps are kept for a run with the same `settings` and `inputs`.
    """
    output, request = Output(path), _fingerprint(settings, inputs, path)
    record = output.scratch / _REQUEST
    with explaining_full_disk(path), DirectoryLock(path, "adapt"):
        if not (record.exists() and record.read_text() == request):
            shutil.rmtree(output.scratch, ignore_errors=True)
            output.scratch.mkdir()
            write_text(record, request)
        try:
            yield output
        except BaseException:
            if list(output.scratch.iterdir()) == [record]:  # there is nothing to resume
                shutil.rmtree(output.scratch)
            raise
        output.install()
        shutil.rmtree(output.scratch)


def _remove_bundle(folder: Path) -> None:
    """Remove the files that its manifest lists, and the folders that this empties."""
    names = [RESCORING_LM]  # listed or not, it would be used with the new graph
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        names += json.loads((folder / MANIFEST).read_bytes())["files"]
    for name in map(Path, names):
        file = folder.resolve() / name
        is_within = file.parent == file.parent.resolve()  # a link may lead to another model
        if name.parts[0] in CONTENTS and is_within and os.path.lexists(file):
            file.unlink()
            with suppress(OSError):
                os.removedirs(file.parent)
    (folder / MANIFEST).unlink(missing_ok=True)


def _fingerprint(settings: object, inputs: Iterable[Path], output: Path) -> str:
    digest = hashlib.sha256(ascii(settings).encode())
    for path in inputs:
        for file in [path] if path.is_file() else visible_files(path):
            if file.exists() and not file.absolute().is_relative_to(output.absolute()):
                digest.update(ascii((file, file.stat().st_size, file.stat().st_mtime_ns)).encode())
    return digest.hexdigest()
