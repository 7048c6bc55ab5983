"""AISHELL-1: 178 hours of read Mandarin from 400 speakers (openslr.org/33, Apache-2.0)."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.errors import InputError
from chainlab.files.archives import unpack
from chainlab.files.cache import cached
from chainlab.files.download import unpack_url
from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import Utterance, write_data_dir
from chainlab.kaldi.tables import read_table
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.lexicon import read_lexicon

_SITE = "https://www.openslr.org/resources/33"
_TRANSCRIPT = Path("data_aishell/transcript/aishell_transcript_v0.8.txt")
_LEXICON = Path("resource_aishell/lexicon.txt")
_SILENCE = "sil"


def prepare(target: Path, source: Path | None = None) -> None:
    """Write `train`, `dev`, `test` and `dict` under `target`."""
    transcript, lexicon = (
        (source or _fetch(part.parts[0])) / part for part in (_TRANSCRIPT, _LEXICON)
    )
    for path in (transcript, lexicon):
        if not path.exists():
            problem = "is missing; name the folder that holds data_aishell and resource_aishell"
            raise InputError(path, problem)
    texts, wav = read_table(transcript), transcript.parents[1] / "wav"
    if not (wav / "train").is_dir():  # each speaker is an archive within the archive
        for archive in sorted(wav.glob("*.tar.gz")):
            unpack(archive, target / "wav")
        wav = target / "wav"
    for name in ("train", "dev", "test"):
        # The corpus has a few hundred recordings without a transcript.
        files = [path for path in wav.glob(f"{name}/*/*.wav") if path.stem in texts]
        utterances = [
            Utterance(
                p.stem, p.parent.name, AudioSource.of_file(p).entry(), split_words(texts[p.stem])
            )
            for p in files
        ]
        write_data_dir(target / name, utterances)
    _dictionary(lexicon).write(target / "dict")


def _fetch(name: str) -> Path:
    return cached(f"corpora/{name}", partial(unpack_url, f"{_SITE}/{name}.tgz"))


def _dictionary(path: Path) -> Dictionary:
    """A final's tones share a root of the tree, which may ask about the tone."""
    lexicon = read_lexicon(path)
    by_sound, by_tone = defaultdict(list), defaultdict(list)
    for phone in sorted({phone for entry in lexicon for phone in entry.phones} - {_SILENCE}):
        sound = phone.rstrip("12345")
        by_sound[sound].append(phone)
        by_tone[phone.removeprefix(sound)].append(phone)
    roots, questions = ([*map(tuple, groups.values())] for groups in (by_sound, by_tone))
    return Dictionary(lexicon, [(_SILENCE,)], roots, _SILENCE, questions)
