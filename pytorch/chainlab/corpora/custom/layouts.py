"""Tells from a folder's files which layout it has, and reads it."""

from pathlib import Path

from chainlab.corpora.custom.audio_folder import (
    is_librispeech_listing,
    read_librispeech,
    read_with_transcripts_beside,
)
from chainlab.corpora.custom.found import Found, set_named_by, set_of_path
from chainlab.corpora.custom.kaldi_dirs import read_kaldi_dir
from chainlab.corpora.custom.manifest import MANIFEST_SUFFIXES, read_manifest
from chainlab.errors import InputError
from chainlab.files.folders import visible_files
from chainlab.files.sheets import NotASheet

_SETS = ("train", "dev", "test")
_MANIFEST_DEPTH = 2


def read_corpus(top: Path) -> tuple[str, Found]:
    """The layout's name, and what is in it."""
    if not top.is_dir():
        raise InputError(top, "is not a folder; name the folder that holds the corpus")
    found = Found()
    if kaldi_dirs := _kaldi_dirs(top):
        for name, directory in kaldi_dirs.items():
            read_kaldi_dir(directory, name, found)
        names = sorted(directory.name for directory in kaldi_dirs.values())
        return f"Kaldi data directories ({', '.join(names)})", found

    files = list(visible_files(top))
    if any(map(is_librispeech_listing, files)):
        read_librispeech(top, files, found)
        return "a LibriSpeech-style tree", found

    read, refusals = [], []
    for manifest in _manifests(top, files):
        try:
            read_manifest(manifest, set_of_path(manifest.relative_to(top)), found)
            read.append(manifest.name)
        except NotASheet as error:
            refusals.append(str(error))
    if read:
        return ", ".join(read), found

    read_with_transcripts_beside(top, files, found)
    if not found.sets:
        problem = (
            "holds no wav.scp, no manifest, no *.trans.txt, and no audio with a .txt or .lab "
            "file beside it; docs/own-data.md shows these layouts"
        )
        raise InputError(top, "\n".join([problem, *refusals[:3]]))
    return "audio with transcripts beside it", found


def _kaldi_dirs(top: Path) -> dict[str, Path]:
    """Of several for one set, the shortest name wins: `train` over `train_sp_hires`."""
    if (top / "wav.scp").exists():
        return {"train": top}
    candidates = sorted((p.parent for p in top.glob("*/wav.scp")), key=lambda p: (-len(p.name), p))
    return {name: path for path in candidates if (name := set_named_by(path.name))}


def _manifests(top: Path, files: list[Path]) -> list[Path]:
    """Where one is named for training, others such as Common Voice's `validated.tsv` repeat it."""
    sheets = [
        path.relative_to(top)
        for path in files
        if path.suffix.lower() in MANIFEST_SUFFIXES and not path.name.startswith("~$")
    ]
    sheets = [path for path in sheets if len(path.parts) <= _MANIFEST_DEPTH]
    named = {path: set(map(set_named_by, path.parts)) & set(_SETS) for path in sheets}
    if any("train" in names for names in named.values()):
        sheets = [path for path in sheets if named[path]]
    return [top / path for path in sheets]
