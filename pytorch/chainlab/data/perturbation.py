"""Copies of a data directory at other speeds and volumes. No audio is written."""

import random
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource
from chainlab.config.data import AugmentConfig, FeaturesConfig
from chainlab.data.augmentation import sounds_in
from chainlab.files.disk_table import DiskTable
from chainlab.kaldi.data_dir import Segment, Utterance, iterate_data_dir, write_data_dir
from chainlab.kaldi.tables import write_rows

_NOISE_SPEEDS, _NOISE_DECIBELS, _NOISE_SECONDS = (0.7, 1.4), (-45, 5), (0.5, 15)


def perturb(source: Path, target: Path, features: FeaturesConfig, augment: AugmentConfig) -> None:
    """Write one copy of each utterance per speed; `utt2uniq` names each copy's original.

    Stretches of noise are added, with no words, for `augment.noise_alone_share` of that time.
    """
    sample_rate, volumes = features.sample_rate, (features.min_volume, features.max_volume)
    originals, durations = DiskTable[str](), array("d")

    def utterances() -> Iterator[Utterance]:
        for original in iterate_data_dir(source):
            for speed in features.speeds:
                # Seeded by name: a recording's volume does not depend on the rest of the corpus.
                volume = random.Random(f"{original.recording} {speed}").uniform(*volumes)
                copy = _copy(original, sample_rate, speed, round(volume, 3))
                originals[copy.id] = original.id
                durations.append(copy.duration or 0)
                yield copy
        seconds = augment.noise_alone_share * sum(durations)
        noises = sounds_in(augment.noise_dir) if seconds else []
        for wordless in _noise_alone(noises, seconds, sample_rate):
            originals[wordless.id] = wordless.id
            yield wordless

    write_data_dir(target, utterances())
    write_rows(target / "utt2uniq", originals.items())


def _noise_alone(noises: Sequence[str], seconds: float, sample_rate: int) -> Iterator[Utterance]:
    """Each is a stretch of one of `noises`, at a speed and a volume of its own."""
    draw = random.Random(0)
    length_of = cache(lambda noise: inspect(AudioSource(noise)).duration)
    for number in count():
        if seconds <= 0:
            return
        name, noise = f"noise-alone-{number:06d}", draw.choice(noises)
        speed, decibels = round(draw.uniform(*_NOISE_SPEEDS), 2), draw.uniform(*_NOISE_DECIBELS)
        audio = AudioSource(noise, sample_rate, speed, round(10 ** (decibels / 20), 4)).entry()
        whole = length_of(noise) / speed
        length = min(whole, draw.uniform(*_NOISE_SECONDS))
        start = draw.uniform(0, whole - length)
        yield Utterance(name, name, audio, (), Segment(name, start, start + length), length)
        seconds -= length


def _copy(utterance: Utterance, sample_rate: int, speed: float, volume: float) -> Utterance:
    prefix = "" if speed == 1 else f"sp{speed:g}-"
    source, segment = AudioSource.parse(utterance.audio), utterance.segment
    source = (
        AudioSource(source.location, sample_rate, source.speed * speed, source.volume * volume)
        .on_channel(source.channel)
        .on_track(source.track)
    )
    if segment:
        recording, start, end, channel = segment
        segment = Segment(prefix + recording, start / speed, end / speed, channel)
    return replace(
        utterance,
        id=prefix + utterance.id,
        speaker=prefix + utterance.speaker,
        audio=source.entry(),
        segment=segment,
        duration=utterance.duration and utterance.duration / speed,
    )
