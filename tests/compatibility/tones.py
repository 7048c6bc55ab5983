"""A language of three tones, which tiny models learn in seconds, and which nobody owns."""

import json
import shutil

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


def write_corpus(folder):
    """The same bytes every time, so the stored work directories need not keep theirs."""
    for seed in range(26):
        part = "dev" if seed < 3 else "test" if seed < 6 else "train"
        write_sentence(folder / f"{part}/{seed}.wav", seed)


def without_voice_check(bundle):
    """A copy that keeps the words which it hears in tones, although they are no voice."""
    copy = shutil.copytree(bundle, bundle.with_name("unchecked"))
    manifest = json.loads((copy / "bundle.json").read_text())
    (copy / "bundle.json").write_text(json.dumps(manifest | {"voice_check": False}))
    return copy
