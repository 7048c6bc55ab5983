"""Fetches archives and Debian packages, without root."""

import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path

from chainlab.errors import ChainlabError

_TIMEOUT_SECONDS = 60


def download(url: str, target: Path) -> None:
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            target.open("wb") as file,
        ):
            shutil.copyfileobj(response, file)
            if getattr(response, "length", None):
                raise HTTPException("the connection closed early")
    except (OSError, HTTPException) as error:
        raise ChainlabError(f"could not download {url}: {error}") from None


def unpack_url(url: str, folder: Path) -> None:
    archive = folder / "download.tar"
    try:
        download(url, archive)
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
    except (ChainlabError, tarfile.TarError, EOFError) as error:
        raise ChainlabError(
            f"{error}\nTry again, or unpack {url} yourself and name its folder with --corpus-dir."
        ) from None
    archive.unlink()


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
