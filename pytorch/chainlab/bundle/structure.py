"""Finds the damaged files of a bundle by their structure, where there is no checksum to go by.

This finds what is cut short or of another kind, but not a changed number inside a file. Users may
have edited or replaced these files, so only what cannot be right is a fault.
"""

import ast
import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from chainlab.errors import InputError
from chainlab.features.mfcc import MFCC_CONFIG, Mfcc
from chainlab.kaldi.archive import read_matrix
from chainlab.kaldi.fst import is_whole_fst

_TAIL_BYTES = 256
_RELEASED_MFCC_DIM, _RELEASED_FRAME_SHIFT_MS = 40, 10
_RELEASED_SPLICING = "--left-context=3\n--right-context=3"


def damaged_files(folder: Path, sample_rate: int, skipped: Collection[str]) -> Iterator[str]:
    """Their paths within `folder`. Files of other names are the user's own."""
    checks = dict(_CHECKS)
    checks[MFCC_CONFIG] = partial(_is_whole_mfcc_config, sample_rate)
    for pattern, is_whole in checks.items():
        for path in sorted(folder.glob(pattern)):
            name = path.relative_to(folder).as_posix()
            if name not in skipped and path.is_file() and not is_whole(path):
                yield name


def _closes_with(token: str, path: Path) -> bool:
    """`token` ends in a space if its reader needs one."""
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = stream.read()
    return token.encode() in tail and tail.rstrip().endswith(token.encode().rstrip())


def _is_whole_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except PermissionError:
        raise
    except Exception:  # corrupt bytes can trip any part of zipfile
        return False


def _is_whole_python(path: Path) -> bool:
    try:
        return bool(ast.parse(path.read_bytes()).body)
    except (SyntaxError, ValueError):
        return False


def _is_whole_matrix(path: Path) -> bool:
    try:
        return read_matrix(path).size > 0
    except InputError:
        return False


def _is_more_than_the_start_of(original: str, path: Path) -> bool:
    """A config that was edited is not merely the start of the one that we wrote."""
    content, whole = path.read_bytes().strip(), original.encode().strip()
    return content == whole or not whole.startswith(content)


def _is_whole_mfcc_config(sample_rate: int, path: Path) -> bool:
    options = Mfcc.create(sample_rate, _RELEASED_MFCC_DIM, _RELEASED_FRAME_SHIFT_MS).kaldi_options
    if _is_more_than_the_start_of("\n".join(options), path):
        return True
    # Its first lines are the whole config of the GMM's features, on which a user may have trained.
    with suppress(InputError):
        sums = read_matrix(path.with_name("global_cmvn.stats"))[:, :-1]
        return len(sums.T) != _RELEASED_MFCC_DIM
    return False


def _has_whole_lines(path: Path) -> bool:
    return _content(path).endswith(b"\n")


def _is_whole_word_table(path: Path) -> bool:
    """Either copy may have had words added, after what was its last symbol."""
    content, copy = _content(path), _content(_other_copy(path))
    has_last_symbol = re.search(rb"^</s>\s.*\n", content, re.MULTILINE)
    return bool(has_last_symbol) or content == copy != b"" or not copy.startswith(content)


def _is_whole_phone_table(path: Path) -> bool:
    used = (_content(path.parent / "phones" / name) for name in ("sets.txt", "disambig.txt"))
    phones = {phone for text in used for phone in text.rpartition(b"\n")[0].split()}
    return _has_whole_lines(path) and phones <= set(_content(path).split())


def _is_whole_phone_list(path: Path) -> bool:
    """`phones/` has each list by name (.txt) and by number (.int), and some in one line (.csl)."""
    if (content := _content(path)) and content == _content(_other_copy(path)):
        return True  # even if it came from elsewhere, and lacks its last line break
    stem = "wdisambig" if path.stem.startswith("wdisambig") else path.stem
    forms = [path.with_name(f"{stem}.{form}") for form in ("txt", "int")]
    forms += path.parent.glob(f"{stem}_*.int")
    entries = content.count(b"\n") + content.count(b":") * (path.suffix == ".csl")
    return content[-1:] in b"\n" and entries >= max(_content(each).count(b"\n") for each in forms)


def _other_copy(path: Path) -> Path:
    """`graph/` has copies of the tables in `lang/`."""
    top = path.parents[1] if path.parent.name == "phones" else path.parent
    return top.with_name("lang" if top.name == "graph" else "graph") / path.relative_to(top)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


_LANG_CHECKS: dict[str, Callable[[Path], bool]] = {
    "*.fst": is_whole_fst,
    "words.txt": _is_whole_word_table,
    "phones.txt": _is_whole_phone_table,
    "oov.txt": _has_whole_lines,
    "oov.int": _has_whole_lines,
    **{f"phones/*.{form}": _is_whole_phone_list for form in ("txt", "int", "csl")},
}
_CHECKS: dict[str, Callable[[Path], bool]] = {
    "network.pt": _is_whole_zip,
    "network.py": _is_whole_python,
    "tree": partial(_closes_with, "EndContextDependency "),
    "0.trans_mdl": partial(_closes_with, "</TransitionModel> "),
    "global_cmvn.stats": _is_whole_matrix,
    **{f"{top}/{name}": each for top in ("graph", "lang") for name, each in _LANG_CHECKS.items()},
    "lang/G.carpa": partial(_closes_with, "</ConstArpaLm> "),
    "ivector/final.ie": partial(_closes_with, "</IvectorExtractor> "),
    "ivector/final.dubm": partial(_closes_with, "</DiagGMM> "),
    "ivector/final.mat": _is_whole_matrix,
    "ivector/global_cmvn.stats": _is_whole_matrix,
    "ivector/splice.conf": partial(_is_more_than_the_start_of, _RELEASED_SPLICING),
    "ivector/online_cmvn.conf": partial(_is_more_than_the_start_of, "# Kaldi's defaults"),
    "units.txt": _has_whole_lines,
    "lm.arpa": partial(_closes_with, "\\end\\"),
}
