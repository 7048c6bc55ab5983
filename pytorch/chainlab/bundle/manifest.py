"""A model bundle: a folder with all that using a model needs, described by `bundle.json`."""

import hashlib
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from chainlab.bundle.checksums import checksums, difference
from chainlab.errors import ChainlabError, InputError
from chainlab.files.atomic import write_text
from chainlab.files.cache import cached

BUNDLE_VERSION = 1
BUNDLED_NETWORK, BUNDLED_GMM = "network.pt", "monophones.mdl"
MANIFEST = "bundle.json"
STARTER = "english"
STARTER_SEED = Path(__file__).with_name(f"{STARTER}.tar.xz")
_CURE = "copy the whole bundle again"
# What we put in a bundle. Anything else there is the user's own, and may change.
CONTENTS = (
    *(BUNDLED_NETWORK, "network.py", "tree", "0.trans_mdl", "mfcc.conf", "global_cmvn.stats"),
    *("graph", "lang", "ivector", "g2p", "encoder", "units.txt", "lm.arpa", BUNDLED_GMM),
)


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Mapping[str, Any]

    @classmethod
    def find(cls, path: Path) -> Self | None:
        """`path` is a bundle, the training directory that holds one as `model`, or `english`.

        Every file is checked here, before any is used.
        """
        folder = next((each for each in (path, path / "model") if (each / MANIFEST).exists()), None)
        if folder is None and str(path) == STARTER:
            folder = _starter(path)
        if folder is None:
            return None
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            is_newer = manifest["version"] > BUNDLE_VERSION
        except (ValueError, KeyError, TypeError):
            raise InputError(folder / MANIFEST, f"is damaged; {_CURE}") from None
        if is_newer:
            problem = f"has format version {manifest['version']}, from a newer chainlab; upgrade"
            raise InputError(folder / MANIFEST, problem)
        bundle = cls(folder.absolute(), manifest)
        bundle._check_files()
        return bundle

    @classmethod
    def open(cls, path: Path) -> Self:
        if bundle := cls.find(path):
            return bundle
        problem = f"is no model bundle, as it has no {MANIFEST}. Stage 8 writes one"
        raise InputError(
            path, f"{problem}, such as exp/chain/model. The starter model is {STARTER}."
        )

    def __getitem__(self, key: str) -> Any:
        if key not in self.manifest:
            raise InputError(self.path / MANIFEST, f"lacks {key!r}; {_CURE}")
        return self.manifest[key]

    def file(self, name: str) -> Path:
        if not self.has(name):
            raise InputError(self.path / name, f"is missing; {_CURE}")
        return self.path / name

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def _check_files(self) -> None:
        from chainlab.bundle.structure import damaged_files  # commands start without NumPy

        recorded = self.manifest.get("files", {})
        try:
            changed = {
                name: fault
                for name, record in recorded.items()
                if (fault := difference(self.path / name, record))
            }
        except (AttributeError, KeyError, TypeError):
            raise InputError(self.path / MANIFEST, f"is damaged; {_CURE}") from None
        damaged = damaged_files(self.path, self["sample_rate"], skipped=recorded)
        faults = changed | dict.fromkeys(damaged, "is cut short or corrupt")
        if not faults:
            return
        lines = [f"{self.path / name}: {fault}" for name, fault in sorted(faults.items())]
        lines.append(f"{_CURE.capitalize()}, or write it again with --stage 8 --force.")
        if changed:
            lines.append(
                f'If you changed a file on purpose, remove its entry from "files" in {MANIFEST}.'
            )
        raise ChainlabError("\n".join(lines))


def _starter(namesake: Path) -> Path:
    def grow(folder: Path) -> None:
        from chainlab.bundle import starter  # it needs torch

        starter.grow(STARTER_SEED, folder)

    if namesake.exists():
        print(f"./{namesake} is no model bundle, so the starter model is used", file=sys.stderr)
    digest = hashlib.sha256(STARTER_SEED.read_bytes()).hexdigest()[:12]
    return cached(f"models/{STARTER}-{digest}", grow)


def write_manifest(folder: Path, task: str, sample_rate: int, **settings: Any) -> None:
    """Last of all, since it records the other files."""
    manifest = {"version": BUNDLE_VERSION, "task": task, "sample_rate": sample_rate, **settings}
    manifest["files"] = checksums(folder, [folder / name for name in CONTENTS])
    write_text(folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
