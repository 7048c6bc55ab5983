"""Joins the jobs' feature indexes into a data directory's."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.kaldi.data_dir import read_speakers, write_speaker_maps
from chainlab.kaldi.tables import read_table, write_table


def join_scripts(target: Path, scripts: Sequence[Path]) -> None:
    """Locations become absolute, as Kaldi's are, so that the result works from any folder."""
    rows = {key: location for script in scripts for key, location in read_table(script).items()}
    here = Path.cwd()
    write_table(target, {key: here / location for key, location in rows.items()})


def index_features(data: Path, scripts: Sequence[Path]) -> None:
    """Write `feats.scp`, and the speaker maps of its utterances beside the jobs' scripts."""
    join_scripts(data / "feats.scp", scripts)
    speakers = read_speakers(data, read_table(data / "feats.scp"))
    write_speaker_maps(scripts[0].parent, speakers)
    if not (data / "spk2utt").exists():
        write_speaker_maps(data, speakers)
