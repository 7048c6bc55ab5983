"""Fetches files, archives and Debian packages, without root."""

import shutil
import subprocess
import tempfile
import urllib.request
import zlib
from collections.abc import Sequence
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

from chainlab.errors import ChainlabError
from chainlab.files.archives import fails_its_checksum, unpack
from chainlab.files.cache import cache_dir

_TIMEOUT_SECONDS = 60
_ATTEMPTS_WITHOUT_PROGRESS = 3
_ATTEMPTS_WITH_DAMAGE = 2


def download(url: str, target: Path) -> None:
    """What has arrived is kept in the cache, so that a later call, or a later run, goes on."""
    partial = cache_dir() / "downloads" / f"{zlib.crc32(url.encode()):08x}-{target.name}"
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    for _ in range(_ATTEMPTS_WITH_DAMAGE):
        _fetch_whole(url, partial)
        _version_file(partial).unlink(missing_ok=True)
        if not fails_its_checksum(partial):
            shutil.move(partial, target)
            return
        partial.write_bytes(b"")
    raise ChainlabError(f"{url} arrived damaged, {_ATTEMPTS_WITH_DAMAGE} times")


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


def _fetch_whole(url: str, partial: Path) -> None:
    failures = 0
    while True:
        before = partial.stat().st_size
        try:
            return _fetch_rest(url, partial)
        except (OSError, HTTPException) as error:
            failures += partial.stat().st_size <= before
            if failures == _ATTEMPTS_WITHOUT_PROGRESS:
                raise ChainlabError(f"could not download {url}: {error}") from None


def _fetch_rest(url: str, partial: Path) -> None:
    """A server sends everything if it ignores ranges, or if the file has changed since."""
    headers = {"Range": f"bytes={partial.stat().st_size}-"}
    version = _version_file(partial)
    if version.exists() and (known := version.read_text()):
        headers["If-Range"] = known
    try:
        request = urllib.request.Request(url, headers=headers)
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            mode = "ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb"
            with partial.open(mode) as file:
                version.write_text(
                    response.headers["ETag"] or response.headers["Last-Modified"] or ""
                )
                shutil.copyfileobj(response, file)
            if response.length:
                raise HTTPException("the connection closed early")
    except HTTPError as error:
        if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing was left to fetch
            raise


def _version_file(partial: Path) -> Path:
    return partial.with_name(f"{partial.name}.version")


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
