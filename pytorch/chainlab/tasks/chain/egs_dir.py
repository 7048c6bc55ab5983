"""An egs directory, from stage 5 or from stock Kaldi's `get_egs.sh`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from chainlab.data.egs.index import INDEX_FOLDER, index_of
from chainlab.data.egs.indexed import EgsSet
from chainlab.errors import InputError
from chainlab.files.text import read_entries
from chainlab.training.distributed.group import Group

_CMVN_OPTION = re.compile(r"--(norm[-_](means|vars)|skip[-_]dims)(=[\w:]+)?")


@dataclass(frozen=True)
class EgsDir:
    path: Path
    training: EgsSet
    validation: EgsSet
    cmvn_options: list[str] | None
    """What `apply-cmvn` was given when the egs were made; None if it did nothing."""

    @classmethod
    def open(cls, path: Path, training_dir: Path, group: Group) -> Self:
        """Egs that have no index get one in `training_dir`, to which each rank adds its share."""
        numbered = (each for each in path.glob("cegs.*.ark") if each.name.split(".")[1].isdecimal())
        archives = sorted(numbered, key=lambda archive: int(archive.name.split(".")[1]))
        held_out = path / "valid_diagnostic.cegs"
        if not archives or not held_out.exists():
            lacking = held_out.name if archives else "cegs.N.ark"
            raise InputError(path, f"has no {lacking}; name a directory of chain egs")
        if (path / "online_cmvn").exists() or (path / "info" / "online_cmvn").exists():
            problem = "these egs have online CMVN, which inference here cannot repeat"
            raise InputError(path, f"{problem}; make them with --online-cmvn false")
        for archive in archives[group.rank :: group.world_size] if group.world_size > 1 else ():
            index_of(archive, training_dir / INDEX_FOLDER)
        group.barrier()
        training = EgsSet.open(archives, training_dir / INDEX_FOLDER)
        validation = EgsSet.open([held_out])
        ours = _sizes(training)
        for name, size in _sizes(validation).items():
            if size != ours.get(name):
                problem = f"has a {name} of {size}, and the training egs {ours.get(name, 'none')}"
                raise InputError(held_out, f"{problem}; make them together")
        return cls(path, training, validation, _read_cmvn_options(path / "cmvn_opts"))

    def find(self, name: str) -> Path | None:
        """A file that Kaldi keeps in the egs directory or the one above it."""
        places = (self.path / name, self.path.absolute().parent / name)
        return next((place for place in places if place.exists()), None)


def _sizes(egs: EgsSet) -> dict[str, int]:
    outputs = {f"num_pdfs for '{name}'": pdfs for name, pdfs in egs.num_pdfs.items()}
    return {"feat_dim": egs.feat_dim, "ivector_dim": egs.ivector_dim, **outputs}


def check_cmvn_options(options: list[str], source: Path) -> None:
    for option in options:
        if not _CMVN_OPTION.fullmatch(option):
            raise InputError(
                source, f"{option!r} is not an option of apply-cmvn that we can repeat"
            )


def _read_cmvn_options(path: Path) -> list[str] | None:
    if not path.exists():
        return None
    options = [word for _, line in read_entries(path) for word in line.split()]
    check_cmvn_options(options, path)
    # apply-cmvn subtracts the mean unless it is told not to, so an empty file means that it did.
    return None if "--norm-means=false" in options else options
