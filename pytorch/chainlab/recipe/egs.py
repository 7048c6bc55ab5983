"""Chooses which utterances become which egs, and describes the result as Kaldi does."""

import random
import shutil
from pathlib import Path

from chainlab.config.schema import SUBSAMPLING
from chainlab.errors import ChainlabError
from chainlab.formats.data_dir import read_speakers
from chainlab.formats.tables import read_table, write_table
from chainlab.formats.text import write_lines
from chainlab.recipe.chunking import reproducible_length

_MAX_VALIDATION_SHARE = 0.04
_SUPERVISION_BYTES_PER_FRAME = 40


def plan(data: Path, split: Path, egs: Path, widths: str, context: int, validation: int) -> None:
    """Write `train.JOB.scp` for each lattice job, `valid.1.scp` and `utt2spk`, in `egs/plan`."""
    features = read_table(data / "feats.scp")
    jobs = {job.name: read_table(job / "utt2num_frames") for job in split.iterdir()}
    failed = read_table(split.parent / "failed.txt")
    frames = {key: int(n) for job in jobs.values() for key, n in job.items() if key not in failed}
    chunk_widths = [int(width) for width in widths.split(",")]
    shortest = -(-min(chunk_widths) // SUBSAMPLING) * SUBSAMPLING
    usable = {key for key in frames if key in features and frames[key] >= shortest}
    if too_short := sum(length < shortest for length in frames.values()):
        print(
            f"warning: {too_short} of {len(frames)} utterances are shorter than the shortest "
            f"chunk, {shortest} frames, and are left out; a smaller egs.chunk_widths uses them"
        )
    held_out, copies = _hold_out(data, usable, validation)
    # Features are stored at a byte a value, each chunk with its own context.
    feature_bytes = 40 * (1 + context / chunk_widths[0])
    _check_disk(egs, sum(frames.values()) * (feature_bytes + _SUPERVISION_BYTES_PER_FRAME))

    def cropped(key: str) -> str:
        length = reproducible_length(frames[key], tuple(chunk_widths))
        return features[key] if length == frames[key] else f"{features[key]}[0:{length - 1}]"

    shares = {f"train.{job}": (usable & set(keys)) - copies for job, keys in jobs.items()}
    for name, keys in {**shares, "valid.1": held_out}.items():
        if not keys:
            raise ChainlabError(
                f"too few utterances of {shortest} frames or more for {len(jobs)} job(s) and a "
                "validation set; lower egs.chunk_widths, or redo stage 3 with --force --nj 1"
            )
        write_table(egs / "plan" / f"{name}.scp", {key: cropped(key) for key in keys})
    write_table(egs / "plan" / "utt2spk", read_speakers(data, features))
    write_lines(egs / "valid_uttlist", sorted(copies))


def write_info(egs: Path, widths: str) -> None:
    from chainlab.egs import EgsSet

    archives = sorted(egs.glob("cegs.*.ark"))
    training = EgsSet.open(archives)
    for name, value in {
        "egs_per_archive": len(training) // len(archives),
        "feat_dim": training.feat_dim,
        "frames_per_eg": widths,
        "ivector_dim": training.ivector_dim,
        "left_context": training.left_context,
        "num_archives": len(archives),
        "num_frames": training.num_frames * training.subsampling,
        "num_pdfs": training.num_pdfs,
        "right_context": training.right_context,
    }.items():
        write_lines(egs / "info" / name, [value])


def _hold_out(data: Path, usable: set[str], wanted: int) -> tuple[set[str], set[str]]:
    """The validation utterances that can be used, and all of them: every perturbed copy counts."""
    copied_from = read_table(data / "utt2uniq") if (data / "utt2uniq").exists() else {}
    originals = sorted({copied_from.get(key, key) for key in usable})
    count = min(wanted, max(1, round(_MAX_VALIDATION_SHARE * len(originals))), len(originals))
    chosen = set(random.Random(0).sample(originals, count))
    copies = {key for key in usable.union(copied_from) if copied_from.get(key, key) in chosen}
    return copies & usable, copies


def _check_disk(egs: Path, estimate: float) -> None:
    free = shutil.disk_usage(egs).free
    if estimate > free:
        raise ChainlabError(
            f"the egs need about {estimate / 1e6:,.0f} MB, and {egs} has {free / 1e6:,.0f} MB "
            "free; make room, or move the work directory to a larger disk"
        )
