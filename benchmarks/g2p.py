"""How many held-out words of CMUdict G2P gets wholly right, stress aside, and what it costs.

usage: python benchmarks/g2p.py [--set dev|test] [--words N] [--small]
"""

import argparse
import os
import random
import resource
import tempfile
import zlib

from chainlab.bundling.small_g2p import small_g2p
from chainlab.lang.cmudict import read_cmudict
from chainlab.lang.pronouncer import cmudict_examples
from chainlab.lang.stress import without_stress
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
    parser.add_argument("--small", action="store_true", help="the starter model's, with stress")
    given = parser.parse_args()
    examples, right = cmudict_examples(stressed=given.small), read_cmudict()
    words = sorted({word for word, _ in examples})
    training = [word for word in words if set_of(word) == "train"]
    chosen = set(random.Random(0).sample(training, given.words or len(training)))
    held_out = [word for word in words if set_of(word) == given.set]

    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["CHAINLAB_CACHE"] = empty_cache
        start = children_seconds()
        train = small_g2p if given.small else G2p.trained_on
        g2p = train(each for each in examples if each.word in chosen)
        trained = children_seconds()
        guesses = g2p.guess(held_out)
    correct = sum(without_stress(guesses.get(word, ())) in right[word] for word in held_out)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"trained on {len(chosen)} words in {trained - start:.0f} s of CPU and {peak:.1f} GiB")
    print(f"guessed {len(held_out)} words in {children_seconds() - trained:.1f} s of CPU")
    print(f"wholly right: {correct / len(held_out):.1%}")
    if given.small:
        stressed = read_cmudict(stressed=True)
        correct = sum(guesses.get(word) in stressed[word] for word in held_out)
        print(f"with the right stress too: {correct / len(held_out):.1%}")


if __name__ == "__main__":
    main()
