"""Joins the jobs' feature indexes into a data directory's."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from chainlab.kaldi.data_dir import read_speakers, write_speaker_maps
from chainlab.kaldi.tables import iterate_rows, read_table, write_table


def join_scripts(target: Path, scripts: Sequence[Path]) -> None:
    """Locations become absolute, as Kaldi's are, so that the result works from any folder."""
    rows, here = chain.from_iterable(map(iterate_rows, scripts)), Path.cwd()
    write_table(target, {key: str(here / row.value) for key, row in rows})


def index_features(data: Path, scripts: Sequence[Path]) -> None:
    """Write `feats.scp`, and the speaker maps of its utterances beside the jobs' scripts."""
    join_scripts(data / "feats.scp", scripts)
    speakers = read_speakers(data, [*read_table(data / "feats.scp")])
    write_speaker_maps(scripts[0].parent, speakers)
    if not (data / "spk2utt").exists():
        write_speaker_maps(data, speakers)
