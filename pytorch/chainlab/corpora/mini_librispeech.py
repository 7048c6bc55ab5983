"""Mini LibriSpeech: five hours of read English (openslr.org/31, CC BY 4.0).

The lexicon and the language models are LibriSpeech's (openslr.org/11).
"""

import re
import shutil
from functools import partial
from pathlib import Path

from chainlab.corpora.custom.found import Found
from chainlab.corpora.custom.holding_out import hold_out
from chainlab.corpora.custom.librispeech import read_librispeech
from chainlab.data.validation import write_unvalidated
from chainlab.errors import InputError
from chainlab.files.cache import cached
from chainlab.files.download import download, unpack_url
from chainlab.files.folders import visible_files
from chainlab.lang.lexicon import Pronunciation, read_lexicon, write_lexicon

_SITE = "https://www.openslr.org/resources"
_LEXICON, _ARPA = "librispeech-lexicon.txt", "3-gram.pruned.3e-7.arpa.gz"
# The corpus has no test part. Its dev part is what others report, so we must not tune on it.
_PARTS = {"train": "train-clean-5", "test": "dev-clean-2"}


def prepare(target: Path, source: Path | None = None) -> None:
    """Write `train`, `dev`, `test`, `lexicon.txt` and `lm.arpa` under `target`."""
    sets = {}
    for name, part in _PARTS.items():
        top, found = _find(source or _fetch_part(part), f"LibriSpeech/{part}"), Found()
        read_librispeech(top, list(visible_files(top)), found)
        sets[name] = list(found.sets["train"].values())
    print(hold_out(sets))
    for name, utterances in sets.items():
        write_unvalidated(target / name, utterances, [])
    lexicon, arpa = (_find(source or _fetch_file(name), name) for name in (_LEXICON, _ARPA))
    unstressed = {
        Pronunciation(word, tuple(re.sub(r"\d", "", phone) for phone in phones))
        for word, phones in read_lexicon(lexicon)
    }
    write_lexicon(target / "lexicon.txt", sorted(unstressed))
    shutil.copyfile(arpa, target / "lm.arpa")


def _fetch_part(part: str) -> Path:
    return cached(f"corpora/{part}", partial(unpack_url, f"{_SITE}/31/{part}.tar.gz"))


def _fetch_file(name: str) -> Path:
    return cached(f"corpora/{name}", lambda folder: download(f"{_SITE}/11/{name}", folder / name))


def _find(source: Path, name: str) -> Path:
    if not (source / name).exists():
        problem = f"is missing; name a folder with LibriSpeech/, {_LEXICON} and {_ARPA}"
        raise InputError(source / name, problem)
    return source / name
