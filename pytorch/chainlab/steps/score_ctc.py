"""Scores a CTC model's hypotheses."""

from pathlib import Path

from chainlab.files.text import split_words, write_lines
from chainlab.kaldi.data_dir import read_speakers
from chainlab.kaldi.tables import read_table
from chainlab.scoring.error_rate import Transcripts, count_errors
from chainlab.scoring.grid import VIEWS, Point, score_grid
from chainlab.text.units import TOKENISERS


def score(data: Path, kind: str, decode_dir: Path, dev_dir: Path, metric: str) -> None:
    """Score `decode_dir/found`, at the LM weight that is best in `dev_dir`.

    References are taken as the units can say them: as pinyin, or without odd punctuation.
    """
    tokeniser = TOKENISERS[kind]

    def read(path: Path) -> Transcripts:
        return {key: split_words(line) for key, line in read_table(path).items()}

    def as_units(transcripts: Transcripts) -> Transcripts:
        return {key: tokeniser.split(words) for key, words in transcripts.items()}

    references = {key: tokeniser.join(each) for key, each in as_units(read(data / "text")).items()}
    found = {path.name: read(path) for path in (decode_dir / "found").iterdir()}
    greedy, views = found.pop("greedy"), {**VIEWS, "uer": as_units}
    if kind == "pinyin":  # a syllable stands for a character; its letters stand for nothing
        views["cer"] = as_units
    for name, view in views.items():
        write_lines(decode_dir / f"{name}_greedy", [count_errors(view(references), view(greedy))])
    hypotheses = {Point(int(weight), 0.0): said for weight, said in found.items()}
    speakers = read_speakers(data, references)
    score_grid(references, hypotheses, speakers, decode_dir, dev_dir, metric, views)
