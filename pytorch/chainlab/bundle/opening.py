"""From the model that a user names to a bundle in today's format, whose files are whole."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from chainlab.bundle.damage import DamagedBundle, check_files, fingerprint
from chainlab.bundle.manifest import BUNDLE_VERSION, MANIFEST, Bundle, read_manifest
from chainlab.errors import InputError
from chainlab.files.cache import cached, digest_of, discard

STARTER = "english"
STARTER_ARCHIVE = Path(__file__).with_name(f"{STARTER}.tar.xz")
_XZ_TAIL_BYTES = 256  # they hold the checksum of all that it packs
_ORIGIN = ".origin"


def open_bundle(path: Path, trust_code: bool = False) -> Bundle:
    if bundle := find_bundle(path, trust_code):
        return bundle
    problem = f"is no model bundle, as it has no {MANIFEST}. Stage 8 writes one"
    raise InputError(path, f"{problem}, such as exp/chain/model. The starter model is {STARTER}.")


def find_bundle(path: Path, trust_code: bool = False) -> Bundle | None:
    """`path` is a bundle, the training directory that holds one as `model`, or `english`."""
    folder = next((each for each in (path, path / "model") if (each / MANIFEST).exists()), None)
    if folder is None:
        return _starter(path) if str(path) == STARTER else None
    bundle = replace(checked_bundle(folder), trust_code=trust_code)
    return bundle if bundle["version"] == BUNDLE_VERSION else _upgraded(bundle)


def checked_bundle(folder: Path) -> Bundle:
    """The bundle in `folder` as it is, in any version."""
    bundle = Bundle(folder.absolute(), read_manifest(folder))
    check_files(bundle)
    return bundle


def _starter(namesake: Path) -> Bundle:
    def build(folder: Path) -> None:
        from chainlab.bundle.starter import build_starter

        build_starter(STARTER_ARCHIVE, folder)

    if namesake.exists():
        print(f"./{namesake} is no model bundle, so the starter model is used", file=sys.stderr)
    with STARTER_ARCHIVE.open("rb") as archive:
        archive.seek(-_XZ_TAIL_BYTES, os.SEEK_END)
        return _in_cache(f"models/{STARTER}-{digest_of(archive.read())}", build)


def _upgraded(old: Bundle) -> Bundle:
    """The copy's manifest has only what the upgrade adds, so the user's edits to theirs count."""
    origin = old.path.resolve()

    def build(folder: Path) -> None:
        from chainlab.bundle.upgrading import upgrade_in_subprocess

        for link in filter(Path.is_symlink, (each / _ORIGIN for each in folder.parent.iterdir())):
            if link.readlink() == origin or not link.exists():  # changed, or deleted
                discard(link.parent)
        upgrade_in_subprocess(old, folder)
        (folder / _ORIGIN).symlink_to(origin)

    name = digest_of(bytes(origin) + f" {fingerprint(old)} {BUNDLE_VERSION}".encode())
    new = _in_cache(f"upgraded/{name}", build)
    return Bundle(new.path, {**old.manifest, **new.manifest}, old.trust_code, old.path)


def _in_cache(name: str, build: Callable[[Path], None]) -> Bundle:
    """A bundle that we made, and so can make again if it has been damaged."""
    folder = cached(name, build)
    try:
        return checked_bundle(folder)
    except (DamagedBundle, InputError, FileNotFoundError):
        print(f"{folder} is damaged, and is made again", file=sys.stderr)
        discard(folder)
        return checked_bundle(cached(name, build))
