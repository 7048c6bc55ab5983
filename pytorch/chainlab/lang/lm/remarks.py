"""What the user should know of a lang directory's LM when they read its error rates."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from chainlab.files.text import read_entries, split_words
from chainlab.kaldi.tables import read_table
from chainlab.lang.lm.symbols import read_vocabulary

SUMMARY_FILE = "lm_summary.txt"
HIGH_UNKNOWN_SHARE = 0.02


def closing_remarks(dev_text: Path, lang: Path, *, has_text: bool) -> Iterator[str]:
    if (summary := lang / SUMMARY_FILE).exists():
        yield from (line for _, line in read_entries(summary) if line.startswith("warning:"))
    spoken = Counter(word for line in read_table(dev_text).values() for word in split_words(line))
    unknown = sum(spoken[word] for word in spoken.keys() - read_vocabulary(lang))
    if (share := unknown / max(1, spoken.total())) > HIGH_UNKNOWN_SHARE:
        cure = "Add to lm.text" if has_text else "With --set lm.text=PATH, give"
        yield (
            f"{share:.1%} of dev's words are not in the vocabulary, and each is an error. "
            f"{cure} some text that is like this speech; the network is not trained again."
        )
