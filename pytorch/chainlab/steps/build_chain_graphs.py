"""Prepares what Kaldi builds a chain model's tree and denominator from."""

from pathlib import Path

from chainlab.data.splitting import write_shares
from chainlab.errors import ChainlabError
from chainlab.files.disk_table import DiskTable
from chainlab.files.text import write_lines
from chainlab.kaldi.data_dir import iterate_speakers
from chainlab.kaldi.tables import iterate_rows, iterate_table, load_table

_MAX_FAILED_SHARE = 0.5


def split_as_aligned(data: Path, chain: Path, jobs: int) -> None:
    """From the tables `chain/aligned.JOB`, write `chain/split` and `chain/unaligned.txt`."""
    utterances = DiskTable(iterate_speakers(data, load_table(data / "feats.scp")))
    tables = [chain / f"aligned.{job + 1}" for job in range(jobs)]
    aligned = DiskTable((key, None) for table in tables for key, _ in iterate_table(table))
    failed = [key for key in utterances if key not in aligned]
    listing = chain / "unaligned.txt"
    write_lines(listing, failed)
    problem = f"{len(failed)} of {len(utterances)} utterances could not be aligned (see {listing})"
    if len(failed) > _MAX_FAILED_SHARE * len(utterances):
        raise ChainlabError(f"{problem}; check that the transcripts belong to the audio")
    if failed:
        print(f"warning: {problem} and are left out")
    shares = (
        ((key, utterances[key]) for key, _ in iterate_rows(table) if key in utterances)
        for table in tables
    )
    write_shares(data, chain / "split", shares)
