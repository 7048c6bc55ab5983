"""What the user should know of an LM when they read its error rates, or pass its bundle on."""

from collections.abc import Iterator
from pathlib import Path

from chainlab.files.text import read_entries
from chainlab.lang_building.leakage import describe_heard
from chainlab.lang_building.privacy import describe_min_count
from chainlab.lang_building.sources import iterate_transcripts

SUMMARY_FILE = "lm_summary.txt"


def transcript_remarks(data: Path, lm_dir: Path, min_count: int) -> Iterator[str]:
    """For the LM in `lm_dir`, which was estimated from `data/train` and perhaps other text."""
    path = lm_dir / SUMMARY_FILE
    summary = [line for _, line in read_entries(path)] if path.exists() else []
    yield from (line for line in summary if line.startswith("warning:"))
    if min_count > 1 and describe_min_count(min_count) not in summary:
        yield (
            "warning: training transcripts can be read back from this bundle's LM. Before you "
            f"share it, run from stage 1 with --set lm.min_count={min_count}; the network is not "
            "trained again."
        )
    training, test = (iterate_transcripts(data / name / "text") for name in ("train", "test"))
    if heard := describe_heard("test", list(test), set(training), "the training set"):
        yield f"warning: {heard}"
