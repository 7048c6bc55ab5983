"""scp files have absolute paths, as Kaldi's do, so they must follow their archives."""

from collections.abc import Iterable
from pathlib import Path

from chainlab.files.atomic import write_text

_SCRIPTS = ("data/*/*.scp", "data/local/corpus/*/wav.scp", "exp/*/split/*/*.scp", "split/*/*.scp")


def relocate(home: Path, old_location: str) -> None:
    """For a work directory, or an experiment in one, that was moved or copied."""
    if old_location != str(home):
        scripts = [script for pattern in _SCRIPTS for script in home.glob(pattern)]
        redirect(scripts, Path(old_location, "data"), home / "data")


def redirect(paths: Iterable[Path], old: Path, new: Path) -> None:
    for script in (path for path in paths if path.suffix == ".scp"):
        text = script.read_text("utf-8", "surrogateescape")
        if (moved := text.replace(f" {old}/", f" {new}/")) != text:
            write_text(script, moved)
