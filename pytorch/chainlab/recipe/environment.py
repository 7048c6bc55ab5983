"""Where the scripts are, and the environment in which they run."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from chainlab.errors import exit_status
from chainlab.files.atomic import write_text
from chainlab.kaldi.programs import program_path

_PACKAGE = Path(__file__).resolve().parents[1]
IS_CHECKOUT = not (_PACKAGE / "share").is_dir()
ROOT = _PACKAGE.parents[1] if IS_CHECKOUT else _PACKAGE / "share"
"""The folder of run.sh, steps/, local/ and egs/. A wheel carries a copy of them."""


def exports(commands: Path) -> str:
    """Shell lines that put Kaldi, and the `chainlab` and `python` in `commands`, on PATH."""
    return (
        f"export CHAINLAB_ROOT={shlex.quote(str(ROOT))}\n"
        f'export PATH={shlex.quote(f"{commands}:{program_path()}")}:"$PATH"\n'
        "export LC_ALL=C  # the order in which Kaldi expects its tables\n"
        "export PYTHONUTF8=1  # whatever that locale says\n"
        "export OPENBLAS_NUM_THREADS=1  # Kaldi's jobs run side by side instead\n"
    )


def write_commands(folder: Path) -> None:
    """Write `python` and `chainlab` for this interpreter: a user install has neither beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, options in {"python": "", "chainlab": " -m chainlab"}.items():
        path, text = folder / name, f'#!/bin/sh\nexec {shlex.quote(sys.executable)}{options} "$@"\n'
        if not path.exists() or path.read_bytes() != os.fsencode(text):  # it may be in use
            write_text(path, text)
        path.chmod(0o755)


def _print_exports(_: Sequence[str]) -> int:
    print(exports(Path(sys.executable).parent))
    return 0


if __name__ == "__main__":  # for path.sh
    sys.exit(exit_status(_print_exports, sys.argv[1:]))
