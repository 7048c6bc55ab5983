"""What the steps of the enhancement task call."""

import zlib
from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE, read_signal
from chainlab.audio.source import AudioSource
from chainlab.audio.writing import write_audio
from chainlab.data.mixing import Mixer
from chainlab.data.waveforms import read_utterances
from chainlab.files.text import write_lines
from chainlab.kaldi.data_dir import read_speakers, write_speaker_maps
from chainlab.kaldi.tables import read_table, write_table
from chainlab.scoring.quality import si_sdr, stoi
from chainlab.steps.lib.settings import step_config

_HIGHEST_PEAK = 0.99


def write_mixtures(name: str, kind: str, source: Path, target: Path, *flags: str) -> None:
    """An utterance's mixture follows from its id."""
    config, files = step_config(flags), {}
    mixer, rate = Mixer(config, name), config.features.sample_rate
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
    write_speaker_maps(target, read_speakers(source, files))


def score(directory: Path, clean: Path, mixed: Path, target: Path, *flags: str) -> None:
    """Write the mean SI-SDR and STOI of `mixed`: as it is, and after each phase."""
    import torch  # mixing starts without it

    from chainlab.inference.enhancer import Enhancer

    config, files = step_config(flags), read_table(mixed / "wav.scp")
    rate = config.features.sample_rate
    enhancers = {
        name: Enhancer(checkpoint, torch.device("cpu"))
        for epoch, (name, _) in enumerate(config.enhance.phases.in_order)
        if (checkpoint := directory / f"epoch-{epoch}.pt").exists()
    }
    rows = []
    for key, samples in read_utterances(clean, rate):
        speech, noisy = samples / FULL_SCALE, read_signal(AudioSource(files[key]), rate)
        heard: list[Signal] = [
            np.concatenate([*each.stream([noisy])]) for each in enhancers.values()
        ]
        rows.append([(si_sdr(speech, each), stoi(speech, each, rate)) for each in (noisy, *heard)])
    means = zip(("unprocessed", *enhancers), np.nanmean(rows, axis=0).tolist(), strict=True)
    write_lines(
        target, (f"{name} SI-SDR {ratio:.2f} STOI {index:.3f}" for name, (ratio, index) in means)
    )
