"""What the server takes on."""

from typing import NamedTuple

MAX_MESSAGE_BYTES = 2**20
"""Of one message on a WebSocket."""
MAX_IDLE_SECONDS = 60
"""For which a client may send nothing."""
MAX_UPLOAD_SECONDS = 300


class Limits(NamedTuple):
    megabytes: int
    minutes: int
    requests: int
