"""Gives a data directory's recordings rooms, noises and telephones. No audio is written."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from chainlab.audio.reading import find_audio, inspect
from chainlab.audio.source import AudioSource, Distortion
from chainlab.config.data import AugmentConfig
from chainlab.errors import InputError
from chainlab.kaldi.data_dir import Utterance

_DECAY_SECONDS = (0.1, 0.6)


def augment(
    utterances: Iterable[Utterance], config: AugmentConfig, rate: int
) -> Iterator[Utterance]:
    noises, rooms = sounds_in(config.noise_dir), sounds_in(config.room_dir)

    def distorted(utterance: Utterance) -> Utterance:
        # Other words in this seed would change the audio of existing work directories.
        draw = random.Random(f"surroundings of {utterance.recording}")
        room = draw.choice(rooms) if rooms else f"{draw.uniform(*_DECAY_SECONDS):.3f}"
        room = room if draw.random() < config.reverb_share else ""
        noise = draw.choice(noises) if noises and draw.random() < config.noise_share else ""
        snr, seed = round(draw.uniform(config.min_snr, config.max_snr), 1), draw.getrandbits(32)
        is_telephone = draw.random() < config.telephone_share
        if not (room or noise or is_telephone):
            return utterance
        distortion = Distortion(room, noise, snr, seed, is_telephone)
        source = AudioSource.parse(utterance.audio)
        source = replace(source, sample_rate=rate, distortion=distortion)
        return replace(utterance, audio=source.entry())

    return map(distorted, utterances)


def sounds_in(folder: Path | None) -> list[str]:
    sources = [AudioSource.of_file(path) for path in find_audio(folder)] if folder else []
    if folder and not sources:
        raise InputError(folder, "holds no audio files; name a folder of WAV, FLAC or OGG files")
    for source in sources:
        inspect(source)
    return [source.location for source in sources]
