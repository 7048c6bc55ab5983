"""Chooses which utterances become which egs, and describes the result as Kaldi does."""

import shutil
import sys
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from chainlab.config.schema import Config
from chainlab.data.chunking import reproducible_length
from chainlab.data.egs.index import INDEX_FOLDER, index_of, open_index
from chainlab.data.egs.references import ReferredFrames, link_frames, references
from chainlab.errors import ChainlabError, InputError
from chainlab.files.disk_table import DiskTable, seeded_sample
from chainlab.files.text import write_lines
from chainlab.kaldi.archive import read_matrices, write_matrix
from chainlab.kaldi.data_dir import iterate_speakers
from chainlab.kaldi.tables import (
    iterate_rows,
    iterate_table,
    load_table,
    read_table,
    write_rows,
    write_table,
)
from chainlab.lang.flat_start import WHOLE_LENGTHS
from chainlab.tasks.chain.frame_rates import FrameRates
from chainlab.tasks.chain.measuring import measure_network
from chainlab.tasks.front_ends import network_front_end

_MAX_VALIDATION_SHARE = 0.04
_UTTERANCES_FOR_LDA = 1000
_SUPERVISION_BYTES_PER_FRAME, _REFERENCE_BYTES = 40, 20


def shape(config: Config) -> str:
    """The subsampling of the features and of the alignments, and the left and right context.

    Each context has frames to spare, for the frame shifts.
    """
    rates, (left, right, _) = FrameRates.of(config), measure_network(config)
    spare = rates.subsampling // 2
    return f"{rates.subsampling} {rates.gmm_subsampling} {left + spare} {right + spare}"


def plan(
    data: Path, split: Path, egs: Path, context: int, subsampling: int, config: Config
) -> None:
    """Write in `egs/plan` the scripts for each job of `split`, for validation, and for LDA."""
    whole, counted = load_table(data / "feats.scp"), load_table(data / "utt2num_frames")
    jobs = {job.name: job / "utt2spk" for job in split.iterdir()}
    listed = (key for table in jobs.values() for key, _ in iterate_table(table))
    frames = DiskTable((key, int(counted[key])) for key in listed if key in whole)
    front_end = network_front_end(config)
    rates = FrameRates(front_end.frame_shift_ms, subsampling)
    if config.tree.flat_start:
        widths = tuple(subsampling * length for length in WHOLE_LENGTHS)
        lengths = _usable_whole(frames, widths[-1])
    else:
        widths = tuple(map(rates.input_frames, config.egs.chunk_widths))
        lengths = _usable_in_chunks(frames, widths, subsampling)
    if _copies_frames(config):
        usable = DiskTable((x, _cropped(whole[x], n, frames[x])) for x, n in lengths.items())
    else:
        places = link_frames(iterate_table(data / "feats.scp"), egs)
        usable = DiskTable((key, f"{places[key]} {length}") for key, length in lengths.items())
    held_out, copies = _hold_out(data, usable, config.egs.validation_utterances)
    # Features are stored at a byte a value, each chunk with its own context.
    frame_bytes = front_end.dim if _copies_frames(config) else _REFERENCE_BYTES
    feature_bytes = frame_bytes * (1 + context / rates.input_frames(config.egs.chunk_widths[0]))
    _check_disk(egs, sum(frames.values()) * (feature_bytes + _SUPERVISION_BYTES_PER_FRAME))

    def write_script(name: str, keys: Iterable[str]) -> None:
        if not (script := DiskTable((key, usable[key]) for key in keys if key in usable)):
            raise ChainlabError(
                f"too few utterances are usable for {len(jobs)} job(s) and a validation set; "
                "lower egs.chunk_widths, or redo stage 3 with --force --nj 1"
            )
        write_rows(egs / "plan" / f"{name}.scp", script.items())

    for job, table in jobs.items():
        write_script(f"train.{job}", (key for key, _ in iterate_rows(table) if key not in copies))
    write_script("valid.1", held_out)
    training, total = (key for key in usable if key not in copies), len(usable) - len(held_out)
    sample = seeded_sample(training, total, min(_UTTERANCES_FOR_LDA, total))
    write_table(egs / "plan" / "sample.scp", {key: whole[key] for key in sample})
    if config.ivectors.dim:
        ivectors = load_table(data / "ivector_online.scp")
        write_table(egs / "plan" / "ivectors.scp", {key: ivectors[key] for key in sample})
    write_rows(egs / "plan" / "utt2spk", iterate_speakers(data, usable))
    write_lines(egs / "valid_uttlist", sorted(copies))
    write_lines(egs / "info" / "frames_per_eg", [",".join(map(str, widths))])


def stretch_to_whole_lengths(subsampling: int) -> None:
    """Copy an archive of features, repeating or dropping evenly spaced frames."""
    lengths = [subsampling * length for length in WHOLE_LENGTHS]
    for key, frames in read_matrices(sys.stdin.buffer, "standard input"):
        length = min(lengths, key=lambda length: abs(length - len(frames)))
        chosen = np.linspace(0, len(frames) - 1, length).round().astype(int)
        write_matrix(sys.stdout.buffer, key, frames[chosen])


def resample_alignments(lengths: Path, step: Fraction) -> None:
    """Copy a text archive of alignments, with as many frames as `lengths` says, `step` apart."""
    wanted = read_table(lengths)
    for key, *states in map(bytes.split, sys.stdin.buffer):
        frames = range(int(wanted.get(key.decode(), 0)))
        places = (min(t * step.numerator // step.denominator, len(states) - 1) for t in frames)
        sys.stdout.buffer.write(b" ".join([key, *(states[place] for place in places), b"\n"]))


def print_references(script: Path) -> None:
    """Print an archive that refers to the frames of the planned utterances."""
    for key, (place, frames) in ((key, row.split()) for key, row in iterate_table(script)):
        write_matrix(sys.stdout.buffer, key, references(place, int(frames)))


def write_index(archive: Path) -> None:
    """Store where each eg lies, so that no training need read the archive to find out."""
    index_of(archive, archive.parent / INDEX_FOLDER)


def write_info(egs: Path) -> None:
    """Write `egs/info`, as stock Kaldi's scripts expect it."""
    archives = sorted(egs.glob("cegs.*.ark"))
    index = open_index(archives, None)
    if not (shapes := index.shapes):
        raise InputError(archives[0], "holds no egs; see the log of the step that wrote it")
    left_context, right_context = index.contexts
    for name, value in {
        "egs_per_archive": len(index.entries) // len(archives),
        "feat_dim": ReferredFrames(egs).dim if shapes[0].refers else shapes[0].feat_dim,
        "ivector_dim": shapes[0].ivector_dim,
        "left_context": left_context,
        "num_archives": len(archives),
        "num_frames": index.num_frames * shapes[0].subsampling,
        "num_pdfs": shapes[0].num_pdfs,
        "right_context": right_context,
    }.items():
        write_lines(egs / "info" / name, [value])


def _copies_frames(config: Config) -> bool:
    """Normalised frames are stored nowhere else."""
    return config.egs.copy_frames or config.features.cmvn != "none"


def _usable_in_chunks(
    frames: DiskTable[int], widths: tuple[int, ...], subsampling: int
) -> DiskTable[int]:
    """The utterances that are long enough, with how many of their frames to use."""
    shortest = -(-min(widths) // subsampling) * subsampling
    usable = DiskTable(
        (key, reproducible_length(length, widths, subsampling))
        for key, length in frames.items()
        if length >= shortest
    )
    if too_short := len(frames) - len(usable):
        print(
            f"warning: {too_short} of {len(frames)} utterances are shorter than the shortest "
            f"chunk, {shortest} frames, and are left out; a smaller egs.chunk_widths uses them"
        )
    return usable


def _usable_whole(frames: DiskTable[int], longest: int) -> DiskTable[int]:
    usable = DiskTable((key, length) for key, length in frames.items() if length <= longest)
    if too_long := len(frames) - len(usable):
        print(
            f"warning: {too_long} of {len(frames)} utterances are longer than a flat start takes, "
            f"{longest} frames, and are left out; cut them with a `segments` file"
        )
    return usable


def _cropped(location: str, length: int, frames: int) -> str:
    return location if length == frames or location.endswith("]") else f"{location}[0:{length - 1}]"


def _hold_out(data: Path, usable: DiskTable[str], wanted: int) -> tuple[set[str], set[str]]:
    """The validation utterances that can be used, and all of them: every perturbed copy counts."""
    copied_from = load_table(data / "utt2uniq", missing_ok=True)
    originals = DiskTable((copied_from.get(key, key), None) for key in usable)
    total = len(originals)
    count = min(wanted, max(1, round(_MAX_VALIDATION_SHARE * total)), total)
    chosen = set(seeded_sample(originals, total, count))
    copies = {key for key, original in copied_from.items() if original in chosen}
    copies |= {key for key in chosen if key in usable and key not in copied_from}
    return {key for key in copies if key in usable}, copies


def _check_disk(egs: Path, estimate: float) -> None:
    free = shutil.disk_usage(egs).free
    if estimate > free:
        raise ChainlabError(
            f"the egs need about {estimate / 1e6:,.0f} MB, and {egs} has {free / 1e6:,.0f} MB "
            "free; make room, or move the work directory to a larger disk"
        )
