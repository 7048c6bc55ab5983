"""Tries a bundle on held-out speech, for its error rate and to calibrate its confidences."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.files.text import split_words
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.commands import check_script
from chainlab.kaldi.pipes import kaldi_pipe
from chainlab.kaldi.tables import read_table, write_table
from chainlab.recognition.chain.decoder import LmDecoder
from chainlab.scoring.calibration import Calibration, are_right, reliability
from chainlab.scoring.error_rate import count_errors

_MOST_UTTERANCES = 1000


class DevTrial(NamedTuple):
    error_rate: float
    """In percent."""
    confidence: dict[str, Any]
    """The manifest's entry of that name."""


def try_on_dev(bundle: Bundle, data: Path) -> DevTrial:
    """Recognise `data`'s stored features. The audio may be unplugged."""
    acoustics, decoder = Acoustics(bundle, "cpu"), LmDecoder(bundle)
    posteriors: list[float] = []
    seconds: list[float] = []
    is_right: list[bool] = []
    said: dict[str, list[str]] = {}
    heard: dict[str, list[str]] = {}
    for key, transcript, scores in scored_utterances(acoustics, data, _MOST_UTTERANCES):
        search = decoder.search()
        search.advance(scores)
        words = decoder.uncalibrated_words(search, acoustics.frame_seconds)
        posteriors += (word.confidence for word in words)
        seconds += (word.end - word.start for word in words)
        said[key], heard[key] = transcript, [word.text for word in words]
        is_right += are_right(said[key], heard[key])
    calibration = Calibration.fit(posteriors, seconds, is_right)
    curves = {"posterior": posteriors, "calibrated": calibration(posteriors, seconds).tolist()}
    on_dev = {name: reliability(values, is_right) for name, values in curves.items()}
    errors = count_errors(said, heard)
    return DevTrial(errors.rate, {**calibration._asdict(), "on_dev": on_dev})


def scored_utterances(
    acoustics: Acoustics, data: Path, limit: int
) -> Iterator[tuple[str, list[str], Frames]]:
    """The id, words and network output of up to `limit` utterances, spread evenly over `data`."""
    for key, words, frames in stored_utterances(data, limit):
        yield key, words, acoustics.scores_of_frames(frames)


def stored_utterances(data: Path, limit: int | None) -> Iterator[tuple[str, list[str], Frames]]:
    """The id, words and features of up to `limit` utterances, spread evenly over `data`."""
    check_script(data / "feats.scp")
    texts, features = read_table(data / "text"), list(read_table(data / "feats.scp").items())
    with tempfile.TemporaryDirectory() as folder:
        step = -(-len(features) // limit) if limit else 1
        write_table(Path(folder, "feats.scp"), dict(features[::step]))
        with kaldi_pipe("from", ["copy-feats", f"scp:{folder}/feats.scp", "ark:-"]) as archive:
            for key, frames in read_matrices(archive, str(data / "feats.scp")):
                yield key, list(split_words(texts[key])), frames
