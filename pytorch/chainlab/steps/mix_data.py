"""Mixes speech with noises and rooms, for scoring an enhancer."""

import zlib
from pathlib import Path

import numpy as np

from chainlab.audio.reading import FULL_SCALE
from chainlab.audio.writing import write_audio
from chainlab.config.schema import Config
from chainlab.data.mixing import Mixer
from chainlab.data.waveforms import read_utterances
from chainlab.files.text import write_lines
from chainlab.kaldi.data_dir import iterate_speakers, write_speaker_maps
from chainlab.kaldi.tables import read_table, write_table

_HIGHEST_PEAK = 0.99


def mix(part: str, kind: str, source: Path, target: Path, config: Config) -> None:
    """Write `target`: `source` with the noises of `part`. A mixture follows from its id."""
    files = {}
    mixer, rate = Mixer(config, part), config.features.sample_rate
    for number, (key, samples) in enumerate(read_utterances(source, rate)):
        generator = np.random.default_rng(zlib.crc32(key.encode()))
        mixture = mixer.mix(
            (samples - samples.mean()) / FULL_SCALE, generator, kind == "reverberant"
        )
        files[key] = (target / f"audio/{number}.wav").absolute()
        write_audio(files[key], [mixture / max(1, np.abs(mixture).max() / _HIGHEST_PEAK)], rate)
    write_lines(target / "noises", mixer.noises)
    write_table(target / "wav.scp", files)
    write_table(target / "text", read_table(source / "text"))
    write_speaker_maps(target, iterate_speakers(source, files))
