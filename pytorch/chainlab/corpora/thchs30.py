"""THCHS-30: 30 hours of read Mandarin from Tsinghua University (openslr.org/18, Apache-2.0)."""

from functools import partial
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.errors import InputError
from chainlab.files.cache import cached
from chainlab.files.download import unpack_url
from chainlab.files.text import read_entries, split_words
from chainlab.kaldi.data_dir import Utterance, write_data_dir

_ARCHIVE = "https://www.openslr.org/resources/18/data_thchs30.tgz"


def prepare(target: Path, units: str, source: Path | None = None) -> None:
    """A transcript has a line of words, one of pinyin, and one of phones."""
    source = source or cached("corpora/thchs30", partial(unpack_url, _ARCHIVE))
    root = next(
        (each for each in (source / "data_thchs30", source) if (each / "data").is_dir()), None
    )
    if root is None:
        raise InputError(source, "holds no data_thchs30/data; name the folder that it is in")
    for name in ("train", "dev", "test"):
        utterances = []
        # The sets hold links into data/, which an archiver may have turned into small text files.
        for audio in (root / "data" / link.name for link in (root / name).glob("*.wav")):
            transcript = audio.with_suffix(".wav.trn")
            lines = [line for _, line in read_entries(transcript)]
            if len(lines) < 2:
                raise InputError(transcript, "lacks its line of pinyin; unpack the corpus again")
            # A few lines of characters end in a stray `l =`.
            words = split_words(lines[1] if units == "pinyin" else lines[0].replace(" l =", ""))
            speaker = audio.stem.partition("_")[0]
            utterances.append(
                Utterance(audio.stem, speaker, AudioSource.of_file(audio).entry(), words)
            )
        write_data_dir(target / name, utterances)
