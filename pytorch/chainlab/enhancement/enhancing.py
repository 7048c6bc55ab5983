"""Recordings through an enhancer, into files."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from chainlab.audio.conversion import resampled
from chainlab.audio.distortion import Signal
from chainlab.audio.source import AudioSource
from chainlab.enhancement.enhancer import Enhancer
from chainlab.kaldi.data_dir import iterate_speakers, write_speaker_maps
from chainlab.kaldi.tables import read_table, write_table
from chainlab.transcripts.recordings import Recording


def enhanced_blocks(enhancer: Enhancer, recording: Recording, sample_rate: int) -> Iterator[Signal]:
    blocks = enhancer.stream(recording.blocks(enhancer.sample_rate))
    return resampled(blocks, enhancer.sample_rate, sample_rate, recording.name)


def write_tables(source: Path, target: Path, files: Mapping[str, Path]) -> None:
    """Make `target` a data directory like `source`, in which each utterance has a file."""
    entries = {key: AudioSource.of_file(path).entry() for key, path in files.items()}
    write_table(target / "wav.scp", entries)
    write_speaker_maps(target, iterate_speakers(source, files))
    if (source / "text").exists():
        text = read_table(source / "text")
        write_table(target / "text", {key: text[key] for key in files.keys() & text.keys()})
