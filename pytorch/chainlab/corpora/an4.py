"""CMU's AN4: spelled names, addresses and dates from 84 speakers."""

import re
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.cache import cached
from chainlab.files.download import unpack_url
from chainlab.files.text import read_entries, read_lines, split_words, write_lines
from chainlab.kaldi.data_dir import Utterance, write_data_dir
from chainlab.lang.lexicon import read_lexicon, write_lexicon

_ARCHIVE = "https://github.com/cmusphinx/an4/archive/refs/heads/master.tar.gz"
_TRANSCRIPT = re.compile(r"(.*)\(\s*(\S+?)\s*\)")
_DEV_SHARE = 10


def prepare(target: Path, source: Path | None = None) -> None:
    """Write `train`, `dev`, `test`, `lexicon.txt` and `lm.arpa` under `target`.

    Dev is every tenth training speaker in the order of names, which keeps the mix of sexes.
    """
    source = source or cached("corpora/an4", lambda folder: unpack_url(_ARCHIVE, folder))
    dictionary = min(source.rglob("etc/an4.dic"), default=None)
    if not dictionary:
        raise InputError(source, "holds no etc/an4.dic; name a copy of github.com/cmusphinx/an4")
    root = dictionary.parents[1]
    training = _read_part(root, "train")
    speakers = sorted({utterance.speaker for utterance in training})
    dev_speakers = speakers[min(_DEV_SHARE, len(speakers)) // 2 :: _DEV_SHARE]
    write_data_dir(target / "train", [u for u in training if u.speaker not in dev_speakers])
    write_data_dir(target / "dev", [u for u in training if u.speaker in dev_speakers])
    write_data_dir(target / "test", _read_part(root, "test"))
    write_lexicon(target / "lexicon.txt", read_lexicon(dictionary))
    write_lines(target / "lm.arpa", (line for _, line in read_lines(root / "etc" / "an4.lm")))


def _read_part(root: Path, part: str) -> list[Utterance]:
    file_ids = root / "etc" / f"an4_{part}.fileids"
    stems = {Path(stem).name.lower(): root / "wav" / stem for _, stem in read_entries(file_ids)}
    transcription = file_ids.with_suffix(".transcription")
    utterances = []
    for number, line in read_entries(transcription):
        match = _TRANSCRIPT.fullmatch(line)
        if not match or (stem := stems.get(match[2].lower())) is None:
            problem = f"expected words, then in brackets an id that {file_ids.name} lists"
            raise InputError(transcription, problem, line=number)
        words = tuple(word for word in split_words(match[1]) if word not in ("<s>", "</s>"))
        flac = stem.with_suffix(".flac")
        audio = flac if flac.exists() else stem.with_suffix(".wav")
        # Kaldi wants the speaker first: an251-fash-b becomes fash-an251-b.
        speaker = stem.parent.name
        key = f"{speaker}-{stem.name.replace(f'-{speaker}', '', 1)}"
        utterances.append(Utterance(key, speaker, str(audio), words))
    return utterances
