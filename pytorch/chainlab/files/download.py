"""Fetches files, archives and Debian packages, without root."""

import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
import zlib
from collections.abc import Sequence
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

from chainlab.errors import ChainlabError
from chainlab.files.cache import cache_dir

_TIMEOUT_SECONDS = 60
_ATTEMPTS_WITHOUT_PROGRESS = 3


def download(url: str, target: Path) -> None:
    """What has arrived is kept in the cache, so that a later call, or a later run, goes on."""
    partial = cache_dir() / "downloads" / f"{zlib.crc32(url.encode()):08x}-{target.name}"
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    failures = 0
    while True:
        before = partial.stat().st_size
        try:
            _fetch_rest(url, partial)
            break
        except (OSError, HTTPException) as error:
            failures += partial.stat().st_size <= before
            if failures == _ATTEMPTS_WITHOUT_PROGRESS:
                raise ChainlabError(f"could not download {url}: {error}") from None
    shutil.move(partial, target)


def unpack_url(url: str, folder: Path) -> None:
    archive = folder / "download.tar"
    try:
        download(url, archive)
        unpack(archive, folder)
    except ChainlabError as error:
        raise ChainlabError(
            f"{error}\nTry again, or unpack {url} yourself and name its folder with --corpus-dir."
        ) from None
    archive.unlink()


def unpack(archive: Path, folder: Path) -> None:
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise ChainlabError(f"{archive} is damaged ({error})") from None


def _fetch_rest(url: str, partial: Path) -> None:
    request = urllib.request.Request(url, headers={"Range": f"bytes={partial.stat().st_size}-"})
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            # A server that ignores the range sends everything.
            mode = "ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb"
            with partial.open(mode) as file:
                shutil.copyfileobj(response, file)
            if response.length:
                raise HTTPException("the connection closed early")
    except HTTPError as error:
        if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing was left to fetch
            raise


def unpack_debian_packages(names: Sequence[str], folder: Path) -> bool:
    """Unpack packages into `folder`; False if this machine's apt cannot supply them."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        return False
    with tempfile.TemporaryDirectory() as scratch:

        def succeeds(*command: str | Path) -> bool:
            return subprocess.run(command, cwd=scratch, capture_output=True).returncode == 0

        # Private lists and caches are what lets apt run without root.
        Path(scratch, "lists", "partial").mkdir(parents=True)
        apt = ("apt-get", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}")
        succeeds(*apt, "update")  # one dead source among several is no reason to give up
        return succeeds(*apt, "download", *names) and all(
            succeeds("dpkg-deb", "--extract", package, folder)
            for package in Path(scratch).glob("*.deb")
        )
