"""Kaldi's ways of naming a table to write: `ark:FILE`, `ark,scp:FILE,FILE`, `ark:| COMMAND`."""

import re
from pathlib import Path

from chainlab.kaldi.tables import read_table

WSPECIFIER = re.compile(r"(ark|scp)(,\w+)*:.+", re.DOTALL)


def written_files(wspecifier: str) -> list[Path]:
    """The files that Kaldi will open for writing. Where a command writes is its own affair."""
    kinds, _, target = wspecifier.partition(":")
    options = kinds.split(",")
    if "ark" in options:
        names = target.split(",", 1) if "scp" in options else [target]
    else:  # the script file is read, and says where each matrix goes
        names = list(read_table(Path(target)).values()) if Path(target).is_file() else []
    return [Path(name) for name in names if name not in ("", "-") and not name.startswith("|")]
