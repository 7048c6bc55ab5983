"""Prints a WAV file. Stored `wav.scp` files hold this command, so its arguments keep their meaning.

A rate of 0 stands for the recording's own.
"""

import sys

from chainlab.audio.reading import encode_wav, inspect, read_samples
from chainlab.audio.source import AudioSource
from chainlab.errors import AudioError
from chainlab.files.trust import set_trust

_USAGE = "LOCATION RATE SPEED VOLUME [ROOM NOISE SNR SEED [telephone]] [CHANNEL] [track=N]"

if __name__ == "__main__":
    if len(sys.argv) - sys.argv[-1].startswith("track=") not in (5, 6, 9, 10, 11):
        sys.exit(f"usage: python -m chainlab.audio {_USAGE}")
    source = AudioSource.from_arguments(sys.argv[1:])
    set_trust(True)  # whoever runs this is already running a wav.scp's commands
    try:
        rate = source.sample_rate or inspect(source).sample_rate
        sys.stdout.buffer.write(encode_wav(read_samples(source, rate), rate))
    except AudioError as error:
        sys.exit(str(error))
