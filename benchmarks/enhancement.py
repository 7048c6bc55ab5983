"""Whether enhancement helps recognition: the WER of each recogniser, with `--enhancer` and without.

usage: python benchmarks/enhancement.py ENHANCER_WORK_DIR RECOGNISER...

The sets are the enhancer's test speech, and its mixtures with unseen noises and rooms.
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from chainlab.kaldi.data_dir import read_data_dir
from chainlab.scoring.error_rate import count_errors
from streaming import transcribe


def main(work_dir: Path, recognisers: list[Path]) -> None:
    references = caseless({each.id: each.words for each in read_data_dir(work_dir / "data/test")})
    for name in ("test", "test_noisy", "test_reverberant"):
        data = work_dir / "data" / name
        for model in recognisers:
            before, after = (
                count_errors(references, caseless(transcribe(model, data, *flags))).rate
                for flags in ((), ("--enhancer", str(work_dir / "exp/enhance/model")))
            )
            print(f"{name}, {model}: {before:.2f}% as it is, {after:.2f}% enhanced", flush=True)


def caseless(texts: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """A recogniser writes in the case of its own lexicon."""
    return {key: [word.casefold() for word in words] for key, words in texts.items()}


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
