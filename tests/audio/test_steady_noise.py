"""Speech that loudness alone would take for a pause."""

import numpy as np
import pytest

from chainlab.audio.pauses import without_quiet_edges
from chainlab.recognition.online import PauseDecoder

RATE = 16000
TIME = np.arange(16 * RATE) / RATE
NOISES = {
    "hum": 4 * np.sin(2 * np.pi * 50 * TIME),
    "buzz": sum(np.sin(2 * np.pi * 60 * n * TIME + n**2) / n for n in range(1, 20)),
    "hiss": np.random.default_rng(0).normal(0, 0.7, len(TIME)),
}


@pytest.mark.parametrize("gain", [1, 0.02])
@pytest.mark.parametrize("noise", NOISES)
def test_a_stream_hands_on_the_speech_under_steady_noise_when_it_ends(speech, noise, gain):
    samples, heard = NOISES[noise] * speech.std(), []
    samples[6 * RATE :][: len(speech)] += speech
    online_decoder = PauseDecoder(lambda pieces: heard.extend(pieces) or [[]], RATE)

    ended = map(online_decoder.accept, np.split(np.float32(gain * samples), 80))
    ends = [each.duration for each in ended if each]

    spans = [(end - len(piece) / RATE, end) for end, piece in zip(ends, heard, strict=True)]
    assert all(any(a <= time <= b for a, b in spans) for time in np.arange(6.6, 10, 0.1))
    assert ends[-1] < 11.5 and sum(map(len, heard)) < 9 * RATE


def test_faint_speech_beside_a_loud_sound_is_no_quiet_edge(speech):
    bang = np.random.default_rng(0).normal(0, 0.3, RATE)
    samples = np.float32(np.r_[speech * 0.001 / speech.std(), bang, np.zeros(2 * RATE)])
    assert without_quiet_edges(samples, RATE) == slice(0, 5 * RATE)
