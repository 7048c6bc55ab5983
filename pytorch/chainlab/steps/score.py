"""Scores the best paths through a chain model's lattices, or what its bundle recognises."""

from pathlib import Path

from chainlab.files.text import split_words, write_lines
from chainlab.kaldi.data_dir import read_speakers
from chainlab.kaldi.tables import read_table
from chainlab.scoring import grid
from chainlab.scoring.error_rate import count_errors
from chainlab.transcripts.words import as_spoken


def score(data: Path, graph: Path, decode_dir: Path, dev_dir: Path, metric: str) -> None:
    """Score `decode_dir` at each point of the grid, and at the one that is best in `dev_dir`."""
    grid.score(data, graph, decode_dir, dev_dir, metric)


def score_bundle(data: Path, bundle: Path, decode_dir: Path, metric: str) -> None:
    """Recognise the stored features of `data`, and score that in `decode_dir`."""
    from chainlab.bundle.opening import open_bundle  # the other action needs none of this
    from chainlab.recognition.chain.engine import ChainEngine
    from chainlab.recognition.references import chain_rules
    from chainlab.tasks.chain.calibrating import stored_utterances

    model = open_bundle(bundle, trust_code=True)
    engine, as_output = ChainEngine(model, "cpu"), chain_rules(model).as_output
    said = {key: as_output(split_words(text)) for key, text in read_table(data / "text").items()}
    first: dict[str, list[str]] = {}
    final: dict[str, list[str]] = {}
    for key, _, frames in stored_utterances(data, None):
        words = engine.decode(scores := engine.acoustics.scores_of_frames(frames))
        first[key] = [word.text for word in words]
        words = engine.second_pass(words, frames, scores) if engine.second_pass else words
        final[key] = [word.text for word in as_spoken(words)]
    write_lines(decode_dir / "first_pass_wer", [count_errors(said, first)])
    results = {grid.Point(model["lm_weight"], model["insertion_penalty"]): final}
    speakers = read_speakers(data, said)
    grid.score_grid(said, results, speakers, decode_dir, decode_dir, metric, grid.VIEWS)
