"""How many of the words that no text had are recognised.

usage: python benchmarks/unseen_words.py DECODE_DIR TEXT...

DECODE_DIR is such as exp/chain/decode_test. Each TEXT is a file or a folder that the model has
seen: give lm.text and data/train/text.
"""

import argparse
import re
from pathlib import Path

from chainlab.files.folders import visible_files
from chainlab.files.text import read_entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("decoded", type=Path)
    parser.add_argument("texts", type=Path, nargs="+")
    given = parser.parse_args()
    files = [x for path in given.texts for x in (visible_files(path) if path.is_dir() else [path])]
    lines = (line.lower() for file in files for _, line in read_entries(file))
    seen = {word for line in lines for word in re.findall(r"[\w']+", line)} | {"***"}
    aligned = given.decoded / "scoring_kaldi/wer_details/per_utt"
    rows = [line.lower().split()[1:] for _, line in read_entries(aligned)]
    said, heard = (
        [x for row in rows if row[0] == kind for x in row[1:]] for kind in ("ref", "hyp")
    )
    right = [word == found for word, found in zip(said, heard, strict=True) if word not in seen]
    print(f"{sum(right)} of {len(right)} unseen words are right: {sum(right) / len(right):.1%}")


if __name__ == "__main__":
    main()
