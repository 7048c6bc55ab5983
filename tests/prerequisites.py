"""What some tests need beyond the package. A user's run skips them; CI may not."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def require(condition, reason):
    if condition:
        return
    if os.environ.get("CHAINLAB_NO_SKIPS"):
        pytest.fail(f"this run may skip nothing, but the test {reason}")
    pytest.skip(reason)
