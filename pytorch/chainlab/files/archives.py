"""Unpacks tar archives, and nothing of them outside the folder that was named."""

import gzip
import shutil
import tarfile
import zlib
from pathlib import Path

from chainlab.errors import ChainlabError

_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK = 2**20


def unpack(archive: Path, folder: Path) -> None:
    """Files, folders and links. tarfile's own filters came after Debian 12's Python."""
    top = folder.resolve()
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                path = top / member.name
                link = (path.parent if member.issym() else top) / member.linkname
                if not all(each.resolve().is_relative_to(top) for each in (path, link)):
                    raise tarfile.TarError(f"{member.name} leads outside it")
                (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
                if member.issym():
                    path.unlink(missing_ok=True)
                    path.symlink_to(member.linkname)
                elif content := tar.extractfile(member):
                    with path.open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, EOFError, KeyError, gzip.BadGzipFile, zlib.error) as error:
        raise ChainlabError(f"{archive} is damaged ({error})") from None


def fails_its_checksum(path: Path) -> bool:
    """Only gzip has one. It is at the end, which tarfile never reads."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(_GZIP_MAGIC):
            return False
        try:
            with gzip.open(file) as content:
                while content.read(_BLOCK):
                    pass
        except (EOFError, gzip.BadGzipFile, zlib.error):
            return True
    return False
