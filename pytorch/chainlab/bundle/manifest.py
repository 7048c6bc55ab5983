"""A model bundle: a folder with all that using a model needs, described by `bundle.json`."""

import json
import math
import shutil
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from chainlab.bundle.checksums import checksums, contents_of
from chainlab.errors import InputError
from chainlab.files.atomic import write_text

BUNDLE_VERSION = 2
BUNDLED_NETWORK, BUNDLED_GMM = "network.pt", "monophones.mdl"
MANIFEST = "bundle.json"
CURE = "copy the whole bundle again"
# What we put in a bundle. Anything else there is the user's own, and may change.
CONTENTS = (
    *(BUNDLED_NETWORK, "network.py", "network.onnx", "network.weights", "spectra"),
    *("encoder", "decoder", "neural_lm"),
    *("tree", "0.trans_mdl", "mfcc.conf", "global_cmvn.stats"),
    *("graph", "lang", "lm", "ivector", "g2p", "units.txt", "lm.arpa", BUNDLED_GMM),
)

_Section = TypeVar("_Section")


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Mapping[str, Any]
    trust_code: bool = False
    """Whether the Python source of a user's own network may be run."""
    upgraded_from: Path | None = None
    """The folder in an older format that the user named, if `path` is a copy in the cache."""

    def __getitem__(self, key: str) -> Any:
        if key not in self.manifest:
            raise InputError(self._manifest_file, f"lacks {key!r}; {CURE}")
        return self.manifest[key]

    def section(self, key: str, kind: Callable[..., _Section]) -> _Section:
        """The manifest's entry `key`, whose fields are the arguments of `kind`."""
        try:
            return kind(**self[key])
        except TypeError:
            raise InputError(self._manifest_file, f"has a damaged {key!r}; {CURE}") from None

    def file(self, name: str) -> Path:
        if not self.has(name):
            raise InputError(self.path / name, f"is missing; {CURE}")
        return self.path / name

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def copy_files(self, target: Path, but: Container[str] = ()) -> None:
        """Copy all its own files except the manifest, and the entries of `CONTENTS` in `but`."""
        for path in contents_of([self.path / name for name in CONTENTS if name not in but]):
            copy = target / path.relative_to(self.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)  # without its mode: a bundle may be read-only

    def wrong_task(self, cure: str) -> InputError:
        """The error for a model that cannot do what was asked."""
        return InputError(self._manifest_file.parent, f"is a model for {self['task']}; {cure}")

    @property
    def _manifest_file(self) -> Path:
        return (self.upgraded_from or self.path) / MANIFEST


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = manifest["version"] > BUNDLE_VERSION
    except json.JSONDecodeError as error:
        problem = f"is damaged ({error.msg}); mend that line, or {CURE}"
        raise InputError(path, problem, line=error.lineno) from None
    except (ValueError, KeyError, TypeError):
        raise InputError(path, f"is damaged; {CURE}") from None
    if is_newer:
        problem = f"has format version {manifest['version']}, from a newer chainlab; upgrade"
        raise InputError(path, problem)
    _check_numbers(manifest, path)
    return manifest


def write_manifest(folder: Path, task: str, sample_rate: int, **settings: Any) -> None:
    """Last of all, since it records the other files."""
    manifest = {"version": BUNDLE_VERSION, "task": task, "sample_rate": sample_rate, **settings}
    manifest["files"] = checksums(folder, [folder / name for name in CONTENTS])
    write_text(folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")


def _check_numbers(manifest: Mapping[str, Any], path: Path) -> None:
    """Users edit these. A search of a graph divides by the LM weight, and one of units does not."""
    above_zero = ("a number above 0", lambda value: 0 < value < math.inf)
    count = ("a whole number above 0", lambda value: isinstance(value, int) and value > 0)
    any_number = ("a number", math.isfinite)
    from_zero = ("a number from 0 up", lambda value: 0 <= value < math.inf)
    rules: dict[str, tuple[str, Callable[[float], bool]]] = {
        **dict.fromkeys(("beam", "lattice_beam"), above_zero),
        **dict.fromkeys(("max_active", "beam_size", "sample_rate"), count),
        **dict.fromkeys(("insertion_penalty", "grammar_leniency"), any_number),
        "lm_weight": from_zero if "beam_size" in manifest else above_zero,
    }
    for key, (wanted, is_valid) in rules.items():
        value = manifest.get(key, 1)
        if type(value) not in (int, float) or not is_valid(value):
            raise InputError(path, f'"{key}" is {json.dumps(value)}; make it {wanted}')
