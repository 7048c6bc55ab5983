"""Which folders and manifests name a set, and which only look as if they did."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from chainlab.corpora.custom.found import Ambiguous

_SET_WORDS = {
    "train": {"train", "training"},
    "test": {"test", "testing", "eval", "evaluation"},
    "dev": {"dev", "devel", "development", "val", "valid", "validation"},
}
_FILLERS = """
    set sets split data dataset corpus list manifest metadata clean other audio wav wavs clips
    files recordings supervisions cuts csv tsv txt json jsonl ndjson gz xlsx xls ods
"""
_NOT_OWN_WORDS = set(_FILLERS.split()).union(*_SET_WORDS.values())
_ALSO_PEOPLE = {"dev", "val"}


def set_named_by(name: str) -> str | None:
    """As in `Train`, `dev-clean-2` or `cv-valid-test.csv`."""
    words = set(_words(name))
    return next((each for each, names in _SET_WORDS.items() if names & words), None)


class SetNames:
    """A name is judged among its siblings: `train_station` beside `airport` is just a place."""

    def __init__(self, top: Path, paths: Iterable[Path], trusted: bool | None = None) -> None:
        self._top, self._trusted = top, trusted
        self._children: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._verdicts: dict[tuple[str, ...], bool | None] = {}
        for path in set(paths):
            parts = path.relative_to(top).parts
            for depth, part in enumerate(parts):
                self._children[parts[:depth]].add(part)

    def find(self, path: Path, *, must_know: bool = True) -> tuple[str, Path] | None:
        """The set of `path`, and the outermost folder or file that names it."""
        parts = path.relative_to(self._top).parts
        for depth, part in enumerate(parts, 1):
            if self._trusted is False or not (name := set_named_by(part)):
                continue
            if parts[:depth] not in self._verdicts:
                self._verdicts[parts[:depth]] = self._trusted or self._judge(parts[:depth])
            verdict, place = self._verdicts[parts[:depth]], self._top.joinpath(*parts[:depth])
            if verdict:
                return name, place
            if verdict is None and must_know:
                raise Ambiguous(
                    f"{place} may be the {name} set, or only have such a name. Give --set "
                    "corpus.named_sets=true if it is that set, or false to treat it like the rest"
                )
        return None

    def _judge(self, parts: tuple[str, ...]) -> bool | None:
        """None if it cannot be told."""
        name, named = parts[-1], set_named_by(parts[-1])
        siblings = {each: set_named_by(each) for each in self._children[parts[:-1]] - {name}}
        other_sets = [each for each, its in siblings.items() if its not in (None, named)]
        own_words = _own_words(name)
        if not own_words:
            is_among_people = name.lower() in _ALSO_PEOPLE and None in siblings.values()
            return None if is_among_people and not other_sets else True
        if any(_own_words(each) == own_words for each in other_sets):
            return True
        if other_sets and None not in siblings.values():
            return True
        return False if named == "train" else None


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())


def _own_words(name: str) -> list[str]:
    return [word for word in _words(name) if word not in _NOT_OWN_WORDS]
