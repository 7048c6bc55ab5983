"""A back-off n-gram model.

It holds p(w | h) for the n-grams of its trie. Any other is α(h) p(w | h'), where h' is h less its
first word. The back-off weight α(h) is whatever makes p(· | h) sum to one, so it is not stored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chainlab.lang.ngram.trie import GAP, Indices, Trie, Values, sums

_MIN_MASS = 1e-12
_NEVER = -99


@dataclass(frozen=True)
class NgramModel:
    trie: Trie
    probabilities: list[Values]
    """By order. Zero for a unigram that is never predicted, such as <s>."""

    @property
    def size(self) -> int:
        """The number of n-grams above the unigrams."""
        return sum(map(len, self.probabilities[1:]))

    @cached_property
    def backoffs(self) -> list[Values]:
        """α for each n-gram as a history."""
        below_top = (np.divide(*self.unlisted_mass(n)) for n in range(1, len(self.probabilities)))
        return [*below_top, np.broadcast_to(1.0, len(self.probabilities[-1]))]

    def unlisted_mass(self, n: int) -> tuple[Values, Values]:
        """For each history of `n` words, p(· | h) and p(· | h') of the words that back off."""
        level, lower = self.trie.levels[n], self.probabilities[n - 1]
        own, shorter = (
            np.maximum(1 - sums(level.histories, listed, len(lower)), _MIN_MASS)
            for listed in (self.probabilities[n], lower[level.suffixes])
        )
        return own, shorter

    def score(self, text: Indices) -> Values:
        """The probability of each word of `text` after those before it; zero for a GAP."""
        rows = self.trie.find(text)
        scores = np.where(text == GAP, 0, self.probabilities[0][text])
        for n in range(1, len(rows)):
            after_history = np.flatnonzero(rows[n - 1][:-1] != GAP) + 1
            scores[after_history] *= self.backoffs[n - 1][rows[n - 1][after_history - 1]]
            is_listed = rows[n] != GAP
            scores[is_listed] = self.probabilities[n][rows[n][is_listed]]
        return scores

    def perplexity(self, text: Indices) -> float:
        """Of the known words and the sentences' ends."""
        scores = self.score(text)
        return float(np.exp(-np.log(scores[scores > 0]).mean()))

    def arpa_lines(self, symbols: Sequence[str]) -> Iterator[str]:
        is_used = [(p > 0) | (self.backoffs[n] != 1) for n, p in enumerate(self.probabilities)]
        is_used[0] |= np.array(symbols) == "<s>"  # Kaldi needs it, even with no n-gram after it
        yield "\\data\\"
        yield from (f"ngram {n}={used.sum()}" for n, used in enumerate(is_used, 1))
        names = [""]
        for n, level in enumerate(self.trie.levels):
            yield f"\n\\{n + 1}-grams:"
            pairs = zip(level.histories.tolist(), level.words.tolist(), strict=True)
            names = [f"{names[history]} {symbols[word]}" for history, word in pairs]
            logs, backoffs = _log10(self.probabilities[n]), _log10(self.backoffs[n])
            for row in np.flatnonzero(is_used[n]).tolist():
                backoff = f"\t{backoffs[row]:.5f}" if backoffs[row] else ""
                yield f"{logs[row]:.5f}\t{names[row][1:]}{backoff}"
        yield "\n\\end\\"


def _log10(values: Values) -> list[float]:
    logs: list[float] = np.log10(np.maximum(values, 10.0**_NEVER)).tolist()
    return logs
