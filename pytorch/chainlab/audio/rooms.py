"""Impulse responses of shoebox rooms, and changes to how far away the speaker sounds."""

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.errors import require_extra

_SMALLEST, _LARGEST = (3.0, 3.0, 2.4), (8.0, 7.0, 3.5)
_DECAY_SECONDS = (0.2, 0.7)
_FROM_WALLS = 0.5
_DISTANCE = (0.5, 2.5)
_MAX_REFLECTIONS = 35
_DIRECT_SECONDS = 0.0025


def simulate_shoebox(sample_rate: int, generator: np.random.Generator) -> Signal:
    """By pyroomacoustics' image sources, for a random room, speaker and microphone."""
    require_extra("enhance", "pyroomacoustics")
    import pyroomacoustics

    size = generator.uniform(_SMALLEST, _LARGEST)
    absorption, order = pyroomacoustics.inverse_sabine(generator.uniform(*_DECAY_SECONDS), size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(
        size, sample_rate, materials=walls, max_order=min(order, _MAX_REFLECTIONS)
    )
    while True:
        speaker, microphone = generator.uniform(_FROM_WALLS, size - _FROM_WALLS, (2, 3))
        if _DISTANCE[0] < np.linalg.norm(speaker - microphone) < _DISTANCE[1]:
            break
    room.add_source(speaker).add_microphone(microphone)
    room.compute_rir()
    response = np.asarray(room.rir[0][0], np.float32)
    # Reflections may add up to more than the direct sound, which `reverberate` takes the peak for.
    delay = np.linalg.norm(speaker - microphone) / room.c * sample_rate
    direct = round(delay) + pyroomacoustics.constants.get("frac_delay_length") // 2
    limit = 0.99 * np.abs(response[direct])
    response[direct + 1 :] = response[direct + 1 :].clip(-limit, limit)
    return response


def change_drr(response: Signal, decibels: float, sample_rate: int) -> Signal:
    """Raise the direct-to-reverberant ratio. No reflection grows beyond the direct sound."""
    peak = int(np.abs(response).argmax())
    end, limit = peak + round(_DIRECT_SECONDS * sample_rate), 0.99 * np.abs(response[peak])
    reflections = (response[end:] * 10 ** (-decibels / 20)).clip(-limit, limit)
    return np.concatenate([response[:end], reflections])
