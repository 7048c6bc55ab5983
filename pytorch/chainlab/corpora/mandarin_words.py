"""Mandarin words read by Yue Tan (github.com/hugolpz/audio-cmn, CC BY-SA)."""

import re
from functools import partial
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.corpora.custom.holding_out import hold_out
from chainlab.errors import InputError
from chainlab.files.cache import cached
from chainlab.files.download import unpack_url
from chainlab.files.folders import visible_files
from chainlab.kaldi.data_dir import Utterance, write_data_dir

_ARCHIVE = "https://github.com/hugolpz/audio-cmn/archive/refs/heads/master.tar.gz"
# Names with `_` are patterns with gaps, such as 一_就_.
_NAME = re.compile(r"cmn-([\u4e00-\u9fff]+)\.mp3")


def prepare(target: Path, source: Path | None = None) -> None:
    """Each word is in one set, at the highest of its several bit rates."""
    source = source or cached("corpora/audio-cmn", partial(unpack_url, _ARCHIVE))
    files = sorted(visible_files(source), key=lambda path: path.stat().st_size)
    words = {found[1]: path for path in files if (found := _NAME.fullmatch(path.name))}
    if not words:
        raise InputError(source, "holds no files such as cmn-你好.mp3; name a copy of audio-cmn")
    sets = {
        "train": [
            Utterance(f"cmn-{word}", "yue_tan", AudioSource.of_file(path).entry(), (word,))
            for word, path in sorted(words.items())
        ]
    }
    hold_out(sets)
    for name, utterances in sets.items():
        write_data_dir(target / name, utterances)
