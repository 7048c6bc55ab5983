"""Copies of a data directory at other speeds and volumes. No audio is written."""

import random
from dataclasses import replace
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.kaldi.data_dir import Segment, Utterance, read_data_dir, write_data_dir
from chainlab.kaldi.tables import write_table


def perturb(
    source: Path,
    target: Path,
    sample_rate: int,
    min_volume: float,
    max_volume: float,
    *speeds: float,
) -> None:
    """Write one copy of each utterance per speed; `utt2uniq` names each copy's original."""
    copies, originals = [], {}
    for utterance in read_data_dir(source):
        for speed in speeds:
            # Seeded by name: a recording's volume does not depend on what else is in the corpus.
            volume = random.Random(f"{utterance.recording} {speed}").uniform(min_volume, max_volume)
            copies.append(_copy(utterance, sample_rate, speed, round(volume, 3)))
            originals[copies[-1].id] = utterance.id
    write_data_dir(target, copies)
    write_table(target / "utt2uniq", originals)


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
