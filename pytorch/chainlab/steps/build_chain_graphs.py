"""Prepares what Kaldi builds a chain model's tree and denominator from."""

from pathlib import Path

from chainlab.config.schema import Config
from chainlab.data.splitting import write_shares
from chainlab.errors import ChainlabError
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_table
from chainlab.lang import flat_start, phone_sequences
from chainlab.lang.topology import write_chain_topology
from chainlab.steps.lib.command import main

_MAX_FAILED_SHARE = 0.5


def print_gmm_subsampling(config: Config) -> None:
    """Print how many of the GMM's frames make one of the network's output frames."""
    from chainlab.tasks.chain.frame_rates import FrameRates  # slow, and only this action needs it

    print(FrameRates.of(config).gmm_subsampling)


def write_topology(lang: Path, target: Path) -> None:
    """Write the chain model's HMM topology for the phones of `lang`."""
    write_chain_topology(lang, target)


def split_as_aligned(data: Path, chain: Path, jobs: int) -> None:
    """From the tables `chain/aligned.JOB`, write `chain/split` and `chain/unaligned.txt`."""
    utterances = read_table(data / "feats.scp").keys()
    shares = [utterances & read_table(chain / f"aligned.{job + 1}") for job in range(jobs)]
    failed = set(utterances).difference(*shares)
    listing = chain / "unaligned.txt"
    write_lines(listing, sorted(failed))
    problem = f"{len(failed)} of {len(utterances)} utterances could not be aligned (see {listing})"
    if len(failed) > _MAX_FAILED_SHARE * len(utterances):
        raise ChainlabError(f"{problem}; check that the transcripts belong to the audio")
    if failed:
        print(f"warning: {problem} and are left out")
    write_shares(data, chain / "split", shares)


def guess_phones(lang: Path, chain: Path, leaves: int) -> None:
    """For a flat start, write phone sequences and counts from the transcripts in `chain/split`."""
    flat_start.guess_phones(lang, chain, leaves)


def add_random_sentences(lang: Path, chain: Path, share: float) -> None:
    """Give the phone LM `share` sentences of random words for each real one."""
    phone_sequences.add_random_sentences(lang, chain, share)


if __name__ == "__main__":
    main(
        print_gmm_subsampling, write_topology, split_as_aligned, guess_phones, add_random_sentences
    )
