"""What stage 0 tells the user of how it read their corpus."""

from pathlib import Path

from chainlab.corpora.custom.found import Found, listed
from chainlab.data.faults import by_reason, write_faults

LEFT_OUT = "left_out.txt"
_HEADINGS = (
    *("read", "directories", "ignored directories", "manifests", "ignored manifests"),
    *("columns", "ignored columns", "transcripts", "tiers", "ignored tiers", "cut", "sets"),
)


def describe(found: Found) -> list[str]:
    notes = {heading: found.notes[heading] for heading in _HEADINGS if found.notes[heading]}
    width = max(map(len, notes), default=0)
    return [f"{heading:{width}}  {listed(remarks)}" for heading, remarks in notes.items()]


def report_left_out(found: Found, target: Path) -> None:
    if found.left_out:
        write_faults(target / LEFT_OUT, found.left_out)
        print(f"left out {len(found.left_out)}, listed in {target / LEFT_OUT}:")
        print(*by_reason(found.left_out), sep="\n")
