"""How steps talk to the screen: by marked lines in their output. steps/lib/common.sh has a twin."""

import os

MARK = "\x1e"


def announce(event: str, detail: str, otherwise: str = "") -> None:
    """Send an event, or print `otherwise` if the step was started by hand."""
    if line := f"{MARK}{event} {detail}" if os.environ.get("CHAINLAB_STAGES") else otherwise:
        print(line)


def show_progress(done: int, total: int, label: str) -> None:
    """Move the bar. A `total` of zero means that it is not known."""
    if os.environ.get("CHAINLAB_STAGES"):
        print(f"{MARK}progress {done} {total} {label}", flush=True)
