"""Text files as people save them: any line ending, a byte order mark, blank lines, compression."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.atomic import atomic_writer

MAX_TRANSCRIPT_BYTES = 50 * 10**6
_BZIP2_MAGIC = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_UNDECODED_BYTE = re.compile("[\x00\udc80-\udcff]")
_SNIFFED_CHARACTERS = 2**16


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line as it is, less its ending, with its number counted from 1."""
    with _opened(path) as stream:
        for number, line in enumerate(stream, 1):
            if ("\0" in line or not line.isascii()) and _UNDECODED_BYTE.search(line):
                raise InputError(path, "this is not UTF-8 text; save it as UTF-8", line=number)
            # Files joined with `cat` carry byte order marks in the middle.
            yield number, line.removeprefix("\ufeff").removesuffix("\n")


def read_exactly(path: Path) -> str:
    """All of it, with its own line endings."""
    with _opened(path) as stream:
        stream.reconfigure(newline="")
        return stream.read()


def check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise InputError(path, f"is larger than {limit // 10**6:,} MB; split it into several files")


def is_binary(path: Path) -> bool:
    """Text has no NUL bytes, whatever its encoding. A PDF may start without one."""
    start = read_start(path)
    return "\0" in start or start.startswith("%PDF-")


def read_start(path: Path) -> str:
    """Enough to tell what kind of file it is, even if it is not UTF-8."""
    with _opened(path) as stream:
        return stream.read(_SNIFFED_CHARACTERS).removeprefix("\ufeff")


@contextmanager
def _opened(path: Path) -> Iterator[io.TextIOWrapper]:
    try:
        with path.open("rb") as file:
            stream = _unpacked(file)
            is_utf16 = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            yield io.TextIOWrapper(stream, "utf-16" if is_utf16 else "utf-8", "surrogateescape")
    except (EOFError, OSError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(path, f"cannot be read ({reason}); check the path") from None
        raise InputError(path, f"the file is damaged ({error}); copy it again") from None


def _unpacked(
    file: io.BufferedReader,
) -> io.BufferedReader | gzip.GzipFile | bz2.BZ2File | lzma.LZMAFile:
    start = file.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    return bz2.BZ2File(file) if _BZIP2_MAGIC.match(start) else file


def read_entries(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, stripped, with its number."""
    for number, line in read_lines(path):
        if entry := line.strip():
            yield number, entry


def split_words(text: str) -> tuple[str, ...]:
    """Split on white space, in NFC, so that words which look equal are equal."""
    return tuple(unicodedata.normalize("NFC", text).split())


def write_lines(path: Path, lines: Iterable[object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_writer(path) as stream:
        stream.writelines(f"{line}\n".encode("utf-8", "surrogateescape") for line in lines)
