import json
import random
import re
import sys

import pytest

from chainlab.kaldi.tables import write_symbols, write_table
from chainlab.scoring.details import (
    aligned,
    confidence_interval,
    describe_interval,
    read_alignments,
    write_details,
)
from chainlab.scoring.error_rate import (
    as_characters,
    character_error_rate,
    count_errors,
)
from chainlab.scoring.grid import Point, best_point
from chainlab.scoring.lattice_grid import GRID
from chainlab.steps.score import score_paths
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


def test_the_interval_agrees_with_kaldis_bootstrap(tmp_path, kaldi):
    generator = random.Random(0)
    references = {f"u{n}": generator.choices("ABC", k=6) for n in range(300)}
    hypotheses = {key: words[generator.randrange(3) :] for key, words in references.items()}
    for name, transcripts in {"ref": references, "hyp": hypotheses}.items():
        write_table(tmp_path / name, {key: " ".join(words) for key, words in transcripts.items()})

    report = succeed(["compute-wer-bootci", "ark:ref", "ark:hyp"], cwd=tmp_path)

    theirs = tuple(map(float, re.search(r"\[ *(\S+), +(\S+) *\]", report).groups()))
    assert confidence_interval(references, hypotheses) == pytest.approx(theirs, abs=0.2)


def test_an_interval_takes_several_utterances_whose_rates_differ():
    references = {f"u{n}": ["A", "B"] for n in range(8)}
    assert describe_interval({"u": ["A", "B"]}, {"u": ["A"]}).startswith("no interval")
    assert describe_interval(references, references).startswith("no interval")
    assert describe_interval(references, references | {"u0": []}) == "95% interval 0.00 to 37.50"


def test_an_alignment_has_every_word_and_the_fewest_errors():
    generator = random.Random(0)
    for _ in range(200):
        said, heard = (generator.choices(["A", "B", "CC"], k=generator.randrange(12)) for _ in "12")
        columns = aligned(said, heard)
        assert [each.said for each in columns if each.said] == said
        assert [each.heard for each in columns if each.heard] == heard
        pair = {"u": said}, {"u": heard}
        assert sum(each.operation != "C" for each in columns) == count_errors(*pair).errors
        assert character_error_rate(*pair) == count_errors(*map(as_characters, pair)).rate


def test_two_hours_of_words_are_scored_in_little_memory():
    """A table of all pairs of words would take 1.6 GB."""
    script = """
import random, re
from chainlab.scoring.summary import summary
said = [str(n) for n in random.Random(0).choices(range(3000), k=20000)]
heard = [word if n % 10 else "x" for n, word in enumerate(said)]
print(next(iter([*summary({"u": said}, {"u": heard}, {"u": [1] * 20000}, {"u": "s"}, None)])))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    rate, kilobytes = succeed([sys.executable, "-c", script]).splitlines()
    assert rate.startswith("%WER 10.00") and int(kilobytes) < 200_000


def test_details_by_speaker_and_by_utterance(tmp_path):
    references = {"a": ["ONE", "你好", "X"], "b": ["Y"], "c": ["Z"]}
    hypotheses = {"a": ["ONE", "A", "X", "MORE"], "c": ["Z"]}

    write_details(tmp_path, references, hypotheses, {"a": "s1", "b": "s2", "c": "s2"})

    assert (tmp_path / "per_spk").read_text().splitlines() == [
        "s1 %WER 66.67 [ 2 / 3, 1 ins, 0 del, 1 sub ]",
        "s2 %WER 50.00 [ 1 / 2, 0 ins, 1 del, 0 sub ]",
    ]
    assert (tmp_path / "per_utt").read_text().splitlines()[:6] == [
        "a ref ONE 你好 X ***",
        "a hyp ONE A    X MORE",
        "a op  C   S    C I",
        *("b ref Y", "b hyp ***", "b op  D"),
    ]
    alignments = read_alignments(tmp_path / "per_utt")
    assert (alignments["a"][-1], alignments["b"]) == (("", "MORE", "I"), [("Y", "", "D")])


def test_characters_are_counted_without_spaces():
    counts = count_errors(as_characters({"u": ["你好", "吗"]}), as_characters({"u": ["你", "好"]}))
    assert (counts.errors, counts.reference_length) == (1, 3)


@pytest.fixture
def scored(tmp_path):
    """Scores `u A <UNK> B` against word numbers, given for some LM weights. Returns the folder."""
    write_symbols(tmp_path / "words.txt", ["<eps>", "A", "B", "<UNK>", "AB"])
    (tmp_path / "oov.txt").write_text("<UNK>\n")
    (tmp_path / "text").write_text("u A <UNK> B\n")

    def scored(name, paths, metric="wer"):
        nearest = [paths[min(paths, key=lambda w: abs(w - each.lm_weight))] for each in GRID]
        found = {key: [[*map(int, x[key].split())] for x in nearest] for key in nearest[0]}
        (job := tmp_path / "job.json").write_text(json.dumps(found))
        score_paths(tmp_path, tmp_path, [job], tmp_path / name, tmp_path / "dev", metric)
        return tmp_path / name

    return scored


def test_the_quoted_rate_is_at_the_weight_chosen_on_dev(scored):
    scored("dev", {7: {"u": "1 2"}, 12: {"u": "1 1"}})

    test = scored("test", {7: {"u": "2 2"}, 12: {"u": "1 3 2"}})

    assert (test / "wer").read_text() == "%WER 50.00 [ 1 / 2, 0 ins, 0 del, 1 sub ]\n"
    assert (test / "hyp.txt").read_text() == "u B B\n"
    best = (test / "scoring_kaldi/best_wer").read_text()
    assert best.startswith("%WER 0.00") and best.endswith("wer_10_0.0\n")


@pytest.mark.parametrize(("metric", "weight"), [("wer", 9), ("cer", 10)])
def test_the_weight_is_chosen_by_the_metric(scored, metric, weight):
    assert Point.best_in(scored("dev", {7: {"u": "1"}, 12: {"u": "4"}}, metric)) == (weight, 0)


def test_of_equally_good_points_the_most_neutral_wins():
    grid = {Point(w, p): 1 for w in (7, 11, 17) for p in (1.0, 0.0, 0.5)}
    assert best_point(grid | {Point(10, 0.0): 2}) == (11, 0)


def test_a_model_that_collapses_to_silence_is_called_so(scored, capsys):
    scored("dev", {7: {"u": "1"}})
    assert not capsys.readouterr().out
    assert "100.00" in (scored("dev", {7: {"u": ""}}) / "wer").read_text()
    assert "warning: the model has collapsed to silence" in capsys.readouterr().out


def test_an_utterance_without_a_lattice_counts_as_deleted(scored, capsys):
    assert "2 del" in (scored("dev", {7: {}}) / "wer").read_text()
    assert "1 utterance(s) have no lattice" in capsys.readouterr().out
