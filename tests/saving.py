"""The ways in which editors and people save a text file whose lines are `key rest`."""

import codecs
import gzip
import unicodedata

import pytest

_WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: "".join(
        line.replace(" ", "\t", 1) for line in text.splitlines(keepends=True)
    ).encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "unsorted": lambda text: "".join(reversed(text.splitlines(keepends=True))).encode(),
    "nfd": lambda text: unicodedata.normalize("NFD", text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}

every_way_of_saving = pytest.mark.parametrize("save", _WAYS.values(), ids=_WAYS)
