"""Tries a bundle on held-out speech, for its error rate and to calibrate its confidences."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.manifest import Bundle
from chainlab.files.text import split_words
from chainlab.kaldi.archive import read_matrices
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
    texts, features = read_table(data / "text"), list(read_table(data / "feats.scp").items())
    posteriors: list[float] = []
    seconds: list[float] = []
    is_right: list[bool] = []
    heard: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        chosen = dict(features[:: -(-len(features) // _MOST_UTTERANCES)])
        write_table(Path(folder, "feats.scp"), chosen)
        with kaldi_pipe("from", ["copy-feats", f"scp:{folder}/feats.scp", "ark:-"]) as archive:
            for key, frames in read_matrices(archive, str(data / "feats.scp")):
                search = decoder.search()
                search.advance(acoustics.scores_of_frames(frames))
                words = decoder.uncalibrated_words(search, acoustics.frame_seconds)
                posteriors += (word.confidence for word in words)
                seconds += (word.end - word.start for word in words)
                heard[key] = [word.text for word in words]
                is_right += are_right(split_words(texts[key]), heard[key])
    calibration = Calibration.fit(posteriors, seconds, is_right)
    curves = {"posterior": posteriors, "calibrated": calibration(posteriors, seconds).tolist()}
    on_dev = {name: reliability(values, is_right) for name, values in curves.items()}
    errors = count_errors({key: split_words(texts[key]) for key in heard}, heard)
    return DevTrial(errors.rate, {**calibration._asdict(), "on_dev": on_dev})
