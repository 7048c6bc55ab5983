"""Calibrates a bundle's confidences on the lattices that its own search made of dev."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.manifest import Bundle
from chainlab.files.text import split_words
from chainlab.kaldi.tables import read_table
from chainlab.recognition.chain.decoder import LmDecoder
from chainlab.scoring.calibration import Calibration, are_right, reliability
from chainlab.search.lattice import Lattice
from chainlab.search.lattice_archive import read_lattices

_MAX_UTTERANCES = 1000


def dev_lattices(data: Path, decode_dir: Path) -> Iterator[tuple[str, tuple[str, ...], Lattice]]:
    """The id, words and lattice of each utterance; of a large set, of evenly spaced ones."""
    texts = read_table(data / "text")
    lattices = chain.from_iterable(map(read_lattices, sorted(decode_dir.glob("lat.*.gz"))))
    for key, lattice in islice(lattices, 0, None, -(-len(texts) // _MAX_UTTERANCES)):
        yield key, split_words(texts[key]), lattice


def calibrate(bundle: Bundle, data: Path, decode_dir: Path) -> dict[str, Any]:
    """Return the manifest's entry `confidence`."""
    decoder, frame_seconds = LmDecoder(bundle), Acoustics(bundle, "cpu").frame_seconds
    posteriors, seconds, is_right = list[float](), list[float](), list[bool]()
    for _, said, lattice in dev_lattices(data, decode_dir):
        words = decoder.uncalibrated_words(lattice, frame_seconds)
        posteriors += (word.confidence for word in words)
        seconds += (word.end - word.start for word in words)
        is_right += are_right(said, [word.text for word in words])
    calibration = Calibration.fit(posteriors, seconds, is_right)
    curves = {"posterior": posteriors, "calibrated": calibration(posteriors, seconds).tolist()}
    on_dev = {name: reliability(values, is_right) for name, values in curves.items()}
    return {**calibration._asdict(), "on_dev": on_dev}
