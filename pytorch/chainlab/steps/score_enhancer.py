"""Measures what an enhancer does to noisy speech."""

from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE, read_signal
from chainlab.audio.source import AudioSource
from chainlab.config.schema import Config
from chainlab.data.waveforms import read_utterances
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_table
from chainlab.scoring.quality import si_sdr, stoi
from chainlab.tasks.enhance.conversion import checkpoint_enhancer


def score(directory: Path, clean: Path, mixed: Path, target: Path, config: Config) -> None:
    """Write the mean SI-SDR and STOI of `mixed`: as it is, and after each phase."""
    files = read_table(mixed / "wav.scp")
    rate = config.features.sample_rate
    enhancers = {
        name: checkpoint_enhancer(checkpoint, "cpu")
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
