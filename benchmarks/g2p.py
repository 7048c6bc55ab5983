"""How many held-out words of CMUdict G2P gets wholly right, stress aside, and what it costs.

usage: python benchmarks/g2p.py [--set dev|test] [--words N]
"""

import argparse
import os
import random
import resource
import tempfile
import zlib

from chainlab.lang.cmudict import read_cmudict
from chainlab.lang.pronouncer import cmudict_examples
from chainlab.text.g2p import G2p

_SETS = {0: "dev", 1: "test"}
_PARTS = 25


def set_of(word: str) -> str:
    return _SETS.get(zlib.crc32(word.encode()) % _PARTS, "train")


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=_SETS.values(), default="test")
    parser.add_argument("--words", type=int, help="train on a random sample of this many")
    given = parser.parse_args()
    examples, right = cmudict_examples(), read_cmudict()
    words = sorted({word for word, _ in examples})
    training = [word for word in words if set_of(word) == "train"]
    chosen = set(random.Random(0).sample(training, given.words or len(training)))
    held_out = [word for word in words if set_of(word) == given.set]

    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["CHAINLAB_CACHE"] = empty_cache
        start = children_seconds()
        g2p = G2p.trained_on(each for each in examples if each.word in chosen)
        trained = children_seconds()
        guesses = g2p.guess(held_out)
    correct = sum(guesses.get(word) in right[word] for word in held_out)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"trained on {len(chosen)} words in {trained - start:.0f} s of CPU and {peak:.1f} GiB")
    print(f"guessed {len(held_out)} words in {children_seconds() - trained:.1f} s of CPU")
    print(f"wholly right: {correct / len(held_out):.1%}")


if __name__ == "__main__":
    main()
