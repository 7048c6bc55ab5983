"""Has the training half convert a bundle of version 1, whose network only torch can read.

That is a process of its own, so that the caller never holds torch in its memory.
"""

import subprocess
import sys
from pathlib import Path

from chainlab.bundle.manifest import Bundle
from chainlab.errors import ChainlabError, require_training


def upgrade_in_subprocess(old: Bundle, target: Path) -> None:
    require_training(f"{old.path} is from an older chainlab, and converting it")
    print(f"Converting {old.path} to today's format, once, into {target}", file=sys.stderr)
    command = [sys.executable, "-P", "-m", "chainlab.bundling.upgrade", str(old.path), str(target)]
    done = subprocess.run(
        [*command, *["--trust-code"] * old.trust_code],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise ChainlabError(done.stderr.strip().removeprefix("chainlab: error: "))
