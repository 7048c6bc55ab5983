"""Prepares what Kaldi builds a chain model's tree and denominator from."""

from pathlib import Path

from chainlab.data.splitting import write_shares
from chainlab.errors import ChainlabError
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_table

_MAX_FAILED_SHARE = 0.5


def split_as_aligned(data: Path, chain: Path, jobs: int) -> None:
    """From the tables `chain/aligned.JOB`, write `chain/split` and `chain/unaligned.txt`."""
    utterances = set(read_table(data / "feats.scp"))
    shares = [
        utterances.intersection(read_table(chain / f"aligned.{job + 1}")) for job in range(jobs)
    ]
    failed = utterances.difference(*shares)
    listing = chain / "unaligned.txt"
    write_lines(listing, sorted(failed))
    problem = f"{len(failed)} of {len(utterances)} utterances could not be aligned (see {listing})"
    if len(failed) > _MAX_FAILED_SHARE * len(utterances):
        raise ChainlabError(f"{problem}; check that the transcripts belong to the audio")
    if failed:
        print(f"warning: {problem} and are left out")
    write_shares(data, chain / "split", shares)
