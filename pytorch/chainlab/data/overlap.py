"""Keeps the speech of dev and test out of training."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance, read_data_dir


def repeated(training: Iterable[Utterance], held_out: Iterable[Utterance]) -> list[Utterance]:
    """Those of `training` whose audio is also held out, under whatever id."""
    places = set(map(_place, held_out))
    return [each for each in training if _place(each) in places]


def check(training: Path, *held_out: Path) -> None:
    """For a training set that was adopted, and so may hold what we have split off."""
    if not all((each / "wav.scp").exists() for each in (training, *held_out)):
        return  # a dry run
    others = chain.from_iterable(read_data_dir(each, []) for each in held_out)
    if shared := repeated(read_data_dir(training, []), others):
        raise ChainlabError(
            f"{shared[0].text_origin}: {len(shared)} utterance(s) of {training} are also in "
            f"{' or '.join(map(str, held_out))}. Remove them, or give another --work-dir."
        )


def _place(utterance: Utterance) -> tuple[Path | str, float]:
    source = AudioSource.parse(utterance.audio)
    audio = source.location if source.is_command else Path(source.location).resolve()
    return audio, round(utterance.segment.start, 2) if utterance.segment else 0.0
