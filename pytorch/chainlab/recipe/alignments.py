"""Tells the user about utterances that could not be aligned with their transcripts."""

from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.formats.tables import read_table
from chainlab.formats.text import write_lines

_MAX_FAILED_SHARE = 0.5


def report_failures(data: Path, lattices: Path) -> None:
    utterances = set(read_table(data / "feats.scp"))
    failed = utterances.difference(*map(read_table, lattices.glob("aligned.*")))
    listing = lattices / "failed.txt"
    write_lines(listing, sorted(failed))
    problem = f"{len(failed)} of {len(utterances)} utterances could not be aligned (see {listing})"
    if len(failed) > _MAX_FAILED_SHARE * len(utterances):
        raise ChainlabError(f"{problem}; check that the transcripts belong to the audio")
    if failed:
        print(f"warning: {problem} and are left out")
