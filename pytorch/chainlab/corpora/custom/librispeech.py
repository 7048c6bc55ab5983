"""LibriSpeech's layout: `SPEAKER-CHAPTER.trans.txt` has an id and text for each file beside it."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.audio.source import AudioSource, is_audio
from chainlab.corpora.custom.found import Found
from chainlab.corpora.custom.set_names import SetNames
from chainlab.files.text import read_entries, split_words
from chainlab.kaldi.data_dir import Utterance

_SUFFIX = ".trans.txt"


def read_librispeech(
    top: Path, files: Sequence[Path], found: Found, named_sets: bool | None = None
) -> None:
    listings = [path for path in files if path.name.endswith(_SUFFIX)]
    audio = {path.with_suffix(""): path for path in files if listings and is_audio(path)}
    names = SetNames(top, (listing.parent for listing in listings), named_sets)
    for listing in listings:
        speaker = listing.name.removesuffix(_SUFFIX).replace("_", "-").partition("-")[0]
        name = found.set_of(names.find(listing.parent))
        found.accounted.add(listing)
        for number, line in read_entries(listing):
            key, *words = split_words(line)
            path = audio.get(listing.parent / key, listing.parent / f"{key}.flac")
            entry, origin = AudioSource.of_file(path).entry(), f"{listing}:{number}"
            utterance = Utterance(key, speaker, entry, tuple(words), None, None, origin, origin)
            found.add(name, utterance, listing)
