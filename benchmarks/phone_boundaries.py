"""How near `chainlab align`, with no flags, comes to a corpus's own word and phone boundaries.

usage: python benchmarks/phone_boundaries.py MODEL CORPUS

CORPUS has the clips with their transcripts in audio/, and the truth in words.ctm and phones.ctm, as
TIMIT's can be written. Each start and end counts. A phone counts if the corpus has the same one.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from chainlab.transcripts.words import Word

# TIMIT's phones that CMUdict does not tell from others.
_AS_CMUDICT = {"ax": "ah", "ax-h": "ah", "ix": "ih", "axr": "er", "ux": "uw", "hv": "hh", "nx": "n"}
_CLOSURES = {"bcl", "dcl", "gcl", "pcl", "tcl", "kcl"}


def main(model: str, corpus: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["chainlab", "align", model, corpus / "audio", "--output-dir", folder], check=False
        )
        for kind in ("words", "phones"):
            truth, found = (
                read_ctm([corpus / f"{kind}.ctm"]),
                read_ctm(Path(folder).rglob(f"*.{kind}.ctm")),
            )
            print(f"{kind}: {describe_errors(truth, found)}")


def read_ctm(paths: Iterable[Path]) -> dict[str, list[Word]]:
    """A stop begins with its closure."""
    rows: dict[str, list[Word]] = defaultdict(list)
    for line in (line for path in paths for line in path.read_text().lower().splitlines()):
        key, _, start, length, text = line.split()[:5]
        own, text = rows[key], text.rstrip("012")
        begins = (
            own.pop().start
            if own and own[-1].text in _CLOSURES and text[0] in "bdgptkjc"
            else float(start)
        )
        own.append(Word(_AS_CMUDICT.get(text, text), begins, float(start) + float(length)))
    return rows


def describe_errors(truth: dict[str, list[Word]], found: dict[str, list[Word]]) -> str:
    errors = []
    for key, said in truth.items():
        texts = ([each.text for each in words] for words in (said, found[key]))
        for first, second, size in Levenshtein.opcodes(*texts).as_matching_blocks():
            pairs = zip(said[first : first + size], found[key][second:], strict=False)
            errors += [(b.start - a.start, b.end - a.end) for a, b in pairs]
    sizes, total = 1000 * np.abs(errors), sum(map(len, truth.values()))
    return (
        f"{len(errors) / total:.1%} of {total} have times; mean error {sizes.mean():.1f} ms, "
        f"{(sizes <= 25).mean():.1%} within 25 ms, median shift {1000 * np.median(errors):+.0f} ms"
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
