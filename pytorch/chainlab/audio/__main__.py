"""Prints a WAV file. Stored `wav.scp` files hold this command, so its arguments cannot change."""

import sys

from chainlab.audio.reading import encode_wav, read_samples
from chainlab.audio.source import AudioSource
from chainlab.errors import AudioError

_USAGE = "LOCATION RATE SPEED VOLUME [ROOM NOISE SNR SEED [telephone]] [CHANNEL]"

if __name__ == "__main__":
    if len(sys.argv) not in (5, 6, 9, 10, 11):
        sys.exit(f"usage: python -m chainlab.audio {_USAGE}")
    source, rate = AudioSource.from_arguments(sys.argv[1:]), int(sys.argv[2])
    try:
        sys.stdout.buffer.write(encode_wav(read_samples(source, rate), rate))
    except AudioError as error:
        sys.exit(str(error))
