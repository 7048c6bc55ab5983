"""Folders of audio, with transcripts beside each file or in LibriSpeech's `*.trans.txt`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.audio.source import AUDIO_SUFFIXES, AudioSource
from chainlab.corpora.custom.found import Found, as_id, set_named_by, set_of_path
from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words
from chainlab.kaldi.data_dir import Utterance

_TRANSCRIPT_SUFFIXES = (".txt", ".lab")


def read_librispeech(top: Path, files: Sequence[Path], found: Found) -> None:
    """`SPEAKER-CHAPTER.trans.txt` has a line of id and text for each audio file beside it."""
    audio = {p.with_suffix(""): p for p in files if p.suffix.lower() in AUDIO_SUFFIXES}
    for listing in filter(is_librispeech_listing, files):
        speaker = listing.name.removesuffix(".trans.txt").replace("_", "-").partition("-")[0]
        for number, line in read_entries(listing):
            key, *words = split_words(line)
            path = audio.get(listing.parent / key, listing.parent / f"{key}.flac")
            utterance = _utterance(key, speaker, path, words, f"{listing}:{number}")
            found.add(set_of_path(listing.parent.relative_to(top)), utterance)


def is_librispeech_listing(path: Path) -> bool:
    return path.name.endswith(".trans.txt")


def read_with_transcripts_beside(top: Path, files: Sequence[Path], found: Found) -> None:
    """A speaker is the outermost folder that names no set, if the speakers then differ."""
    transcripts = {p.with_suffix(""): p for p in files if p.suffix.lower() in _TRANSCRIPT_SUFFIXES}
    audio = [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES]
    speakers = _speaker_folders([path.relative_to(top) for path in audio])
    for path, speaker in zip(audio, speakers, strict=True):
        transcript = transcripts.get(path.with_suffix("")) or transcripts.get(path)
        if not transcript or "\n" in str(path):
            found.faults.append(f"{path}: has no .txt or .lab file beside it; write one")
            continue
        try:
            words = [word for _, line in read_entries(transcript) for word in split_words(line)]
        except InputError as error:
            found.faults.append(str(error))
            continue
        relative = path.relative_to(top)
        key = as_id("_".join(relative.with_suffix("").parts))
        utterance = _utterance(key, speaker or key, path, words, f"{transcript}:1")
        found.add(set_of_path(relative.parent), utterance)


def _speaker_folders(paths: Sequence[Path]) -> list[str]:
    """Folders that all files share, such as `wavs/`, say nothing about who speaks."""
    chains = [[part for part in path.parent.parts if not set_named_by(part)] for path in paths]
    for depth in range(max(map(len, chains), default=0)):
        names = [as_id(chain[depth]) if depth < len(chain) else "" for chain in chains]
        if len(set(names)) > 1:
            return names
    return [""] * len(paths)


def _utterance(key: str, speaker: str, audio: Path, words: Sequence[str], origin: str) -> Utterance:
    entry = AudioSource.of_file(audio).entry()
    return Utterance(key, speaker, entry, tuple(words), text_origin=origin, audio_origin=origin)
