"""faster-whisper as a command, for whisper.py. It prints each file's name and text.

usage: python benchmarks/whisper_peer.py MODEL OPTIONS_IN_JSON FILE...
"""

import json
import sys
from pathlib import Path

from faster_whisper import WhisperModel

if __name__ == "__main__":
    model, options, *files = sys.argv[1:]
    whisper = WhisperModel(model, device="cpu", compute_type="int8", cpu_threads=1)
    for file in files:
        segments, _ = whisper.transcribe(file, language="en", **json.loads(options))
        print(Path(file).stem, "".join(each.text for each in segments), sep="\t", flush=True)
