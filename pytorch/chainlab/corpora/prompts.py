"""Asterisk's English core sounds: telephone prompts read by Allison Smith (CC BY-SA 3.0)."""

import fnmatch
import os
import re
import zlib
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.cache import cached
from chainlab.files.disk_table import DiskTable
from chainlab.files.download import unpack_debian_packages, unpack_url
from chainlab.files.text import read_entries
from chainlab.kaldi.data_dir import Utterance, write_data_dir
from chainlab.lang.cmudict import read_cmudict
from chainlab.lang.pronouncer import write_corpus_lexicon

_PACKAGES = ("asterisk-core-sounds-en-wav", "asterisk-core-sounds-en")
_ARCHIVE = (
    "https://downloads.asterisk.org/pub/telephony/sounds/releases/"
    "asterisk-core-sounds-en-wav-1.6.1.tar.gz"
)
_SPEAKER = "allison"
_DIGITS = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
_KEYPAD = {"*": "STAR", "#": "POUND"} | {str(key): name for key, name in enumerate(_DIGITS)}
_REMARK = re.compile(r"\[.*?\]|\(.*?\)|<.*?>")
_TOKEN = re.compile(r"[*#]|\w+(?:'\w+)*")


def fetch() -> Path:
    def fill(folder: Path) -> None:
        if not unpack_debian_packages(_PACKAGES, folder):
            unpack_url(_ARCHIVE, folder)

    return cached("corpora/prompts", fill)


def prepare(target: Path, source: Path | None = None) -> None:
    """Write `train`, `dev`, `test` and `lexicon.txt` under `target`.

    Dev and test leave out prompts with a word that the dictionary lacks, so their vocabulary is
    closed. That covers numbers of several digits, whose reading the transcripts do not give.
    """
    source = source or fetch()
    transcripts = _read_transcripts(_find(source, "core-sounds-en.txt*"))
    audio = _find(source, "*.wav").parent
    known = read_cmudict()
    sets = {name: DiskTable[Utterance]() for name in ("train", "dev", "test")}
    vocabulary, left_out = set[str](), 0
    for name, words in transcripts.items():
        wav, key = audio / f"{name}.wav", name.replace("/", "_")
        chosen, is_known = choose_set(key, words), [word in known for word in words]
        if wav.exists() and (any if chosen == "train" else all)(is_known):
            sets[chosen][key] = Utterance(key, _SPEAKER, str(wav), words)
            vocabulary.update(words)
        else:
            left_out += 1
    for name, utterances in sets.items():
        write_data_dir(target / name, utterances.values())
    write_corpus_lexicon(target, vocabulary, "cmudict")
    if left_out:
        print(f"left out {left_out} prompts: no speech, no audio, or words not in CMUdict")


def choose_set(key: str, words: tuple[str, ...]) -> str:
    if len(words) < 3:
        return "train"
    return {0: "test", 1: "dev"}.get(zlib.crc32(key.encode()) % 5, "train")


def spoken_words(transcript: str) -> tuple[str, ...]:
    tokens = _TOKEN.findall(_REMARK.sub(" ", transcript).upper().replace("’", "'"))
    return tuple(_KEYPAD.get(token, token) for token in tokens)


def _read_transcripts(path: Path) -> DiskTable[tuple[str, ...]]:
    transcripts = DiskTable[tuple[str, ...]]()
    for number, line in read_entries(path):
        if not line.startswith(";"):
            name, colon, transcript = line.partition(":")
            if not colon:
                raise InputError(path, "expected NAME: TRANSCRIPT", line=number)
            transcripts[name.strip()] = spoken_words(transcript)
    return transcripts


def _find(source: Path, pattern: str) -> Path:
    """The match nearest the top: Debian's packages and the makers' archive nest differently."""
    matches = (  # `rglob` would hold a path for each
        Path(folder, name)
        for folder, _, names in os.walk(source)
        for name in fnmatch.filter(names, pattern)
    )
    found = min(matches, key=lambda path: (len(path.parts), path), default=None)
    if not found:
        raise InputError(source, f"holds no {pattern}; name the unpacked {_ARCHIVE}")
    return found
