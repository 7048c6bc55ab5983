"""`chainlab transcribe --stream`: samples from the standard input, JSON lines out."""

import io
import json
import sys
from typing import TYPE_CHECKING, cast

from chainlab.cli.results import print_result
from chainlab.transcripts.words import as_json

if TYPE_CHECKING:
    from chainlab.recognition.stream import Stream

STANDARD_INPUT = "-"
_MAX_BYTES = 2**13


def transcribe_live(stream: "Stream") -> None:
    """Ctrl-C, while it waits for audio, still prints the last utterance."""
    source, shown = cast(io.BufferedReader, sys.stdin.buffer), ""
    while True:
        try:
            piece = source.read1(_MAX_BYTES)
        except KeyboardInterrupt:
            print_result(as_json(STANDARD_INPUT, stream.finish()))
            raise
        if not piece:
            print_result(as_json(STANDARD_INPUT, stream.finish()))
            return
        for transcript in stream.accept(piece):
            print_result(as_json(STANDARD_INPUT, transcript))
            shown = ""
        if shown != (shown := stream.partial):
            print_result(
                json.dumps({"id": STANDARD_INPUT, "partial": shown}, ensure_ascii=False) + "\n"
            )
