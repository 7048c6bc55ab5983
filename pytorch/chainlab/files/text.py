"""Text files as people save them: any line ending, a byte order mark, blank lines, gzip."""

import codecs
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.atomic import write_text

_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED_BYTE = re.compile("[\x00\udc80-\udcff]")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line as it is, less its ending, with its number counted from 1."""
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
            is_utf16 = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            encoding = "utf-16" if is_utf16 else "utf-8"
            for number, line in enumerate(io.TextIOWrapper(stream, encoding, "surrogateescape"), 1):
                if _UNDECODED_BYTE.search(line):
                    raise InputError(path, "this is not UTF-8 text; save it as UTF-8", line=number)
                # Files joined with `cat` carry byte order marks in the middle.
                yield number, line.removeprefix("\ufeff").removesuffix("\n")
    except (EOFError, UnicodeError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(path, f"the file is damaged ({error}); copy it again") from None
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror}); check the path") from None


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
    write_text(path, "".join(f"{line}\n" for line in lines))
