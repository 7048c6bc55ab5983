"""Which transcripts belong to which audio, going by their names."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from chainlab.errors import InputError

PLAIN_SUFFIXES = (".txt", ".lab")


def by_stem(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    return _grouped(paths, lambda path: path.with_suffix(""))


def pair_transcripts(
    recordings: Mapping[Path, Collection[Path]], transcripts: Iterable[Path]
) -> dict[Path, list[Path]]:
    """`recordings` and the result are by stem, which is the path less its suffix."""
    paired: dict[Path, list[Path]] = defaultdict(list)
    strays = {}
    for stem, paths in by_stem(transcripts).items():
        # As in `talk.wav.txt`, or in subtitles such as `talk.en.vtt`.
        shorter = stem.with_suffix("")
        is_timed = all(path.suffix.lower() not in PLAIN_SUFFIXES for path in paths)
        if stem in recordings:
            paired[stem] += paths
        elif shorter in recordings and (is_timed or stem in recordings[shorter]):
            paired[shorter] += paths
        else:
            strays[stem] = paths

    # Transcripts may have a folder of their own, where the name must leave no doubt.
    for key in (_folder_and_name, _name):
        lacking = _grouped((stem for stem in recordings if stem not in paired), key)
        for name, stems in _grouped(strays, key).items():
            if len(stems) == len(lacking.get(name, ())) == 1:
                paired[lacking[name][0]] = strays.pop(stems[0])

    lacking = _grouped((stem for stem in recordings if stem not in paired), _name)
    for path in (path for paths in strays.values() for path in paths):
        linked = (lacking.get(_name(Path(name).with_suffix("")), []) for name in _media_of(path))
        if own := next((stems[0] for stems in linked if len(stems) == 1), None):
            paired[own].append(path)
    return paired


def _media_of(path: Path) -> list[str]:
    if path.suffix.lower() != ".eaf":
        return []
    from chainlab.transcripts.timed.elan import linked_media

    try:
        return list(filter(None, linked_media(path)))
    except InputError:  # it is listed as a transcript with no audio
        return []


def _name(stem: Path) -> Path:
    return Path(stem.name)


def _folder_and_name(stem: Path) -> Path:
    return Path(stem.parent.name, stem.name)


def _grouped(paths: Iterable[Path], key: Callable[[Path], Path]) -> dict[Path, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return dict(groups)
