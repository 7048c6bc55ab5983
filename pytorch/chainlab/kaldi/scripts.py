"""Joins the jobs' feature indexes into a data directory's."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from chainlab.files.disk_table import DiskTable
from chainlab.kaldi.data_dir import iterate_speakers, write_speaker_maps
from chainlab.kaldi.tables import iterate_rows, write_rows


def join_scripts(target: Path, scripts: Sequence[Path]) -> None:
    """Locations become absolute, as Kaldi's are, so that the result works from any folder."""
    rows, here = chain.from_iterable(map(iterate_rows, scripts)), Path.cwd()
    write_rows(target, DiskTable((key, str(here / row.value)) for key, row in rows).items())


def index_features(data: Path, scripts: Sequence[Path]) -> None:
    """Write `feats.scp`, and the speaker maps of its utterances beside the jobs' scripts."""
    join_scripts(data / "feats.scp", scripts)
    for folder in [scripts[0].parent] + [data] * (not (data / "spk2utt").exists()):
        utterances = (key for key, _ in iterate_rows(data / "feats.scp"))
        write_speaker_maps(folder, iterate_speakers(data, utterances))
