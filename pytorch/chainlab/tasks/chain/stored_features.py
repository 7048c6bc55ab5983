"""A data directory's features, for recognition with no audio: the corpus may be unplugged."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from chainlab.features.front_end import Frames
from chainlab.files.text import split_words
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.commands import check_script
from chainlab.kaldi.pipes import kaldi_pipe
from chainlab.kaldi.tables import read_table, write_table


def stored_utterances(
    data: Path, limit: int | None = None
) -> Iterator[tuple[str, list[str], Frames]]:
    """The id, words and features of up to `limit` utterances, spread evenly over `data`."""
    check_script(data / "feats.scp")
    texts, features = read_table(data / "text"), list(read_table(data / "feats.scp").items())
    with tempfile.TemporaryDirectory() as folder:
        step = -(-len(features) // limit) if limit else 1
        write_table(Path(folder, "feats.scp"), dict(features[::step]))
        with kaldi_pipe("from", ["copy-feats", f"scp:{folder}/feats.scp", "ark:-"]) as archive:
            for key, frames in read_matrices(archive, str(data / "feats.scp")):
                yield key, list(split_words(texts[key])), frames
