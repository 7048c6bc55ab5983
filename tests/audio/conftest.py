import pytest

from chainlab.audio.reading import find_audio, read_signal
from chainlab.audio.source import AudioSource


@pytest.fixture(scope="session")
def speech(shared):
    """Four seconds of someone reading, at 16 kHz."""
    first = find_audio(shared / "corpora/librispeech/dev")[0]
    return read_signal(AudioSource.of_file(first), 16000)[: 4 * 16000]
