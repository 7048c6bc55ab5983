"""An enhancer after each of its phases, beside RNNoise: SI-SDR, STOI and PESQ.

usage: python benchmarks/denoisers.py ENHANCER_WORK_DIR

It needs `pip install pesq pyrnnoise`, and a C compiler for the first. The sets are the enhancer's
test speech, mixed with noises and rooms that it never heard.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soxr
from pesq import NoUtterancesError, pesq
from pyrnnoise import rnnoise

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import FULL_SCALE, read_signal
from chainlab.audio.source import AudioSource
from chainlab.config.loading import load_config
from chainlab.data.waveforms import read_utterances
from chainlab.enhancement.enhancer import Enhancer
from chainlab.kaldi.tables import read_table
from chainlab.scoring.quality import si_sdr, stoi
from chainlab.tasks.enhance.conversion import checkpoint_enhancer

RATE = 16000
_RNNOISE_DELAY = 2 * rnnoise.FRAME_SIZE


def main(work_dir: Path) -> None:
    config = load_config([work_dir / "conf/resolved.yaml"])
    if config.features.sample_rate != RATE:
        raise SystemExit(f"wide-band PESQ needs an enhancer for {RATE} Hz")
    systems: dict[str, Callable[[Signal], Signal]] = {"unprocessed": lambda noisy: noisy}
    for epoch, (phase, _) in enumerate(config.enhance.phases.in_order):
        enhancer = checkpoint_enhancer(work_dir / f"exp/enhance/epoch-{epoch}.pt", "cpu")
        systems[phase] = partial(with_chainlab, enhancer)
    systems["RNNoise"] = with_rnnoise
    clean = {key: each / FULL_SCALE for key, each in read_utterances(work_dir / "data/test", RATE)}
    for name in ("test_noisy", "test_reverberant"):
        files = read_table(work_dir / "data" / name / "wav.scp")
        mixed = [read_signal(AudioSource(files[key]), RATE) for key in clean]
        for system, enhance in systems.items():
            began = time.process_time()
            heard = list(map(enhance, mixed))
            cost = 1000 * (time.process_time() - began) * RATE / sum(map(len, mixed))
            means = np.nanmean(list(map(measures, clean.values(), heard)), axis=0)
            scores = "SI-SDR {:.2f} STOI {:.3f} PESQ {:.2f}".format(*means)
            print(f"{name} {system}: {scores}, {cost:.0f} ms for each second", flush=True)


def with_chainlab(enhancer: Enhancer, noisy: Signal) -> Signal:
    return np.concatenate([*enhancer.stream([noisy])])


def with_rnnoise(noisy: Signal) -> Signal:
    """It works at 48 kHz, and its output is late."""
    size = rnnoise.FRAME_SIZE
    raised = soxr.resample(noisy, RATE, rnnoise.SAMPLE_RATE).clip(-1, 1)
    frames = np.pad(raised, (0, -len(raised) % size + _RNNOISE_DELAY + size)).reshape(-1, size)
    state = rnnoise.create()
    output = [rnnoise.process_mono_frame(state, frame)[0] for frame in frames]
    rnnoise.destroy(state)
    in_time = np.concatenate(output)[_RNNOISE_DELAY:] / FULL_SCALE
    return np.asarray(soxr.resample(in_time, rnnoise.SAMPLE_RATE, RATE))[: len(noisy)]


def measures(clean: Signal, heard: Signal) -> tuple[float, float, float]:
    try:
        quality = pesq(RATE, clean, heard)
    except NoUtterancesError:
        quality = np.nan
    return si_sdr(clean, heard), stoi(clean, heard, RATE), quality


if __name__ == "__main__":
    main(Path(sys.argv[1]))
