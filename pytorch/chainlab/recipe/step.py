"""What a step declares with `begin` in its script."""

import argparse
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from chainlab.files.experiments import Experiment
from chainlab.recipe.digests import audio_digest, digest
from chainlab.recipe.dry_run import work_dir
from chainlab.recipe.record import Record

_FLAGS = {
    "settings": "KEY=VALUE: the step is redone if one changes",
    "at-least": "KEY=NUMBER: redone if one grows",
    "resumes": "KEY=NUMBER: the step can go on from its own output, and does if one grows",
    "revises": "KEY=VALUE: the step goes on from its own output if one changes",
    "shared-if": "KEY=VALUE: never redone for these, but experiments share it only if they agree",
    "defaults": "KEY=VALUE: what a record that lacks KEY was made with, if KEY is no setting",
    "needs": "inputs",
    "uses": "inputs that may be absent",
    "adds": "the same, but a record from before they were inputs is current without them",
    "names": "inputs whose paths it writes down, so that it is redone if they move",
    "lists-audio": "a wav.scp that it needs, whose audio must be there",
    "reads-audio": "the same, for a result that does not depend on where the audio lies",
    "makes": "the files in DIR that show that the result is there",
    "restores": "further files, for which a step that resumes does so if they are missing",
    "owns": "patterns for all else that it writes in DIR; # is a number. By default, everything",
    "keeps": "patterns for files that are too dear to delete: the old result is moved aside",
    "carries": "patterns for later steps' files and directories in DIR, which move aside with it",
    "with": "files in DIR that a result which is moved aside takes a copy of",
}


@dataclass(frozen=True)
class Step:
    name: str
    directory: Path
    flags: dict[str, list[str]]

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Self:
        parser = argparse.ArgumentParser("begin")
        parser.add_argument("name")
        parser.add_argument("directory", type=Path)
        for flag, meaning in _FLAGS.items():
            parser.add_argument(
                f"--{flag}", dest=flag, nargs="*", action="extend", default=[], help=meaning
            )
        flags = vars(parser.parse_args(arguments))
        return cls(flags.pop("name"), flags.pop("directory"), flags)

    def __str__(self) -> str:
        return f"{self.name} {self.directory}"

    @property
    def experiment(self) -> Experiment:
        return Experiment.holding(self.directory)

    @property
    def record_path(self) -> Path:
        return self.directory / f".{self.name}.json"

    @property
    def audio_lists(self) -> list[Path]:
        return self._paths("lists-audio", "reads-audio")

    @property
    def needs(self) -> list[Path]:
        return self.audio_lists + self._paths("needs")

    @property
    def inputs(self) -> list[Path]:
        return self.needs + self._paths("uses", "adds")

    @property
    def makes(self) -> list[Path]:
        return [self.directory / name for name in self.flags["makes"]]

    @property
    def patterns(self) -> list[str]:
        return [*self.flags["makes"], *(self.flags["owns"] or ["*"])]

    def in_experiment(self, other: Experiment) -> Self:
        """The same step, where `other` would run it."""
        return replace(self, directory=other.own_path(self.experiment.unnamed_path(self.directory)))

    def wanted(self) -> Record:
        """What a run of the step would start from, as far as that is quick to tell."""
        return Record(
            settings=self.pairs("settings"),
            minimums={key: float(value) for key, value in self.pairs("at-least").items()},
            goals=self.pairs("resumes"),
            revisions=self.pairs("revises"),
            conditions=self.pairs("shared-if"),
            inputs={self.portable(str(path)): digest(path) for path in self.inputs},
        )

    def audio_digests(self) -> dict[str, str]:
        """These may read every recording, so they are taken only when they are needed."""
        digests = {self.portable(str(path)): audio_digest(path) for path in self.inputs}
        return {name: each for name, each in digests.items() if each}

    def writes_down(self, name: str) -> bool:
        """Whether the result holds the path of the input `name`. Any wav.scp holds paths."""
        named = map(self.portable, self.flags["names"])
        return name in named or any(path.name == "wav.scp" for path in self.makes)

    def owned(self) -> list[Path]:
        """The files in its directory that have names which this step writes."""
        found = files_under(matching(self.directory, self.patterns))
        return sorted({path for path in found if not path.match(".*.json")})

    def pairs(self, flag: str) -> dict[str, str]:
        pairs = (pair.split("=", 1) for pair in self.flags[flag])
        return {key: self.portable(value) for key, value in pairs}

    def portable(self, text: str) -> str:
        """A file in the work directory is the same file after a move, and in any experiment."""
        text = text.removeprefix(f"{work_dir()}/")
        return str(self.experiment.unnamed_path(Path(text))) if text.startswith("exp/") else text

    def _paths(self, *flags: str) -> list[Path]:
        return [Path(path) for flag in flags for path in self.flags[flag] if path]


def matching(directory: Path, patterns: Iterable[str]) -> Iterator[Path]:
    for pattern in patterns:
        exact = re.escape(pattern).replace(r"\#", r"\d+").replace(r"\*", ".*")
        found = directory.glob(pattern.replace("#", "[0-9]*"))
        yield from (path for path in found if re.fullmatch(exact, str(path.relative_to(directory))))


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    """A link counts as a file: what it leads to is not ours."""
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            yield from files_under(path.iterdir())
        else:
            yield path
