"""How steps talk to the screen: by marked lines in their output. steps/lib/common.sh has a twin."""

import os

MARK = "\x1e"


def announce(event: str, detail: str, otherwise: str) -> None:
    """Send an event, or print `otherwise` if the step was started by hand."""
    print(f"{MARK}{event} {detail}" if os.environ.get("CHAINLAB_STAGES") else otherwise)
