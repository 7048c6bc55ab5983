"""A language of three tones, which tiny models learn in seconds, and which nobody owns."""

import numpy as np
import soundfile

RATE = 8000
PITCHES = {"a": 400, "e": 1100, "o": 2500}


def write_sentence(path, seed):
    """The audio, with its transcript beside it. Returns the words."""
    generator = np.random.default_rng(seed)
    words = list(map(str, generator.permutation(list(PITCHES))[:2]))
    parts = [np.zeros(800)]
    for word in words:
        times = np.arange(generator.integers(1400, 2000)) / RATE
        parts += [0.3 * np.sin(2 * np.pi * PITCHES[word] * times), np.zeros(800)]
    samples = np.concatenate(parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples + generator.normal(0, 0.003, len(samples)), RATE)
    path.with_suffix(".txt").write_text(" ".join(words))
    return words
