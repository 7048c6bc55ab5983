import random

import pytest

from chainlab.formats.tables import write_symbols, write_table
from chainlab.scoring.error_rate import as_characters, count_errors
from chainlab.scoring.grid import score
from jobs.processes import succeed


def test_the_error_rate_is_kaldis(tmp_path, kaldi):
    generator = random.Random(0)
    sets = {
        name: {f"u{n}": generator.choices("ABC", k=generator.randrange(9)) for n in range(300)}
        for name in ("reference", "hypothesis")
    }
    for name, transcripts in sets.items():
        write_table(tmp_path / name, {key: " ".join(words) for key, words in transcripts.items()})

    report = succeed(["compute-wer", "--text", "ark:reference", "ark:hypothesis"], cwd=tmp_path)

    assert str(count_errors(*sets.values())) == report.splitlines()[0]


def test_characters_are_counted_without_spaces():
    counts = count_errors(as_characters({"u": ["你好", "吗"]}), as_characters({"u": ["你", "好"]}))
    assert (counts.errors, counts.reference_length) == (1, 3)


@pytest.fixture
def scored(tmp_path):
    """Scores `u A B` against word numbers, given per LM weight, and returns the directory."""
    write_symbols(tmp_path / "words.txt", ["<eps>", "A", "B", "<UNK>"])
    (tmp_path / "oov.txt").write_text("<UNK>\n")
    (tmp_path / "text").write_text("u A B\n")

    def scored(name, paths):
        for weight, table in paths.items():
            write_table(tmp_path / name / f"scoring_kaldi/penalty_0.0/{weight}.int", table)
        score(tmp_path / "text", tmp_path, tmp_path / name, tmp_path / "dev")
        return tmp_path / name

    return scored


def test_the_quoted_rate_is_at_the_weight_chosen_on_dev(scored):
    scored("dev", {7: {"u": "1 2"}, 12: {"u": "1 1"}})

    test = scored("test", {7: {"u": "2 2"}, 12: {"u": "1 3 2"}})

    assert (test / "wer").read_text() == "%WER 50.00 [ 1 / 2, 0 ins, 0 del, 1 sub ]\n"
    assert (test / "hyp.txt").read_text() == "u B B\n"
    best = (test / "scoring_kaldi/best_wer").read_text()
    assert best.startswith("%WER 0.00") and best.endswith("wer_12_0.0\n")


def test_a_model_that_collapses_to_silence_is_called_so(scored, capsys):
    assert "100.00" in (scored("dev", {7: {"u": ""}}) / "wer").read_text()
    assert "warning: the model has collapsed to silence" in capsys.readouterr().out


def test_an_utterance_without_a_lattice_counts_as_deleted(scored, capsys):
    assert "2 del" in (scored("dev", {7: {}}) / "wer").read_text()
    assert "1 utterance(s) have no lattice" in capsys.readouterr().out
