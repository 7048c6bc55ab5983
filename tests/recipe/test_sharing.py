"""One step, in the run with no name and in experiments."""

from pathlib import Path

import pytest

from chainlab.files.experiments import Experiment
from chainlab.recipe.digests import digest
from chainlab.recipe.step import Step
from chainlab.recipe.tracking import SKIP_STATUS, begin, finish


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    """Runs a step that writes its experiment's name; returns the name that the result has."""
    monkeypatch.chdir(tmp_path)

    def attempt(name, flags="", text="one", killed=False):
        digest.cache_clear()
        experiment = Experiment(name, "chain")
        if name:
            experiment.write(tmp_path)
        source, folder = map(experiment.own_path, map(Path, ("data/text", "exp/chain/egs")))
        source.parent.mkdir(exist_ok=True)
        source.write_text(text)
        step = Step.parse(f"step {folder} --needs {source} --makes result {flags}".split())
        if begin(step) != SKIP_STATUS:
            (folder / "result").write_text(f"\0{name}")
            if not killed:
                finish(step)
        return (folder / "result").read_text().lstrip("\0")

    return attempt


def test_a_result_is_shared_in_every_direction_if_all_agrees(attempt):
    assert attempt("a", "--settings x=1") == "a"
    assert attempt("b", "--settings x=1") == attempt(None, "--settings x=1") == "a"
    assert attempt("c", "--settings x=2") == "c"
    assert attempt("d", "--settings x=1", text="two") == "d"


@pytest.mark.parametrize("flag", ["--shared-if", "--resumes", "--revises"])
def test_what_need_not_redo_a_step_still_keeps_experiments_apart(attempt, flag):
    attempt("a", f"{flag} x=1")
    assert attempt("b", f"{flag} x=2") == "b"


def test_redoing_a_shared_step_leaves_the_others_result(attempt):
    attempt("a", "--settings x=1")
    attempt("b", "--settings x=1")
    assert attempt("b", "--settings x=2") == "b"
    assert attempt("a", "--settings x=1") == "a"


def test_a_forced_step_is_not_shared(attempt, monkeypatch):
    attempt("a")
    monkeypatch.setenv("CHAINLAB_FORCE", "1")
    assert attempt("b") == "b"


def test_the_users_own_result_is_shared_only_for_the_same_inputs_and_never_a_network(attempt):
    attempt(None)
    Path("exp/chain/egs/.step.json").unlink()
    assert attempt("a") == "None"
    assert attempt("b", text="two") == "b"
    assert attempt("c", "--resumes epochs=1") == "c"


def test_before_the_first_stage_only_what_is_lacking_is_taken(attempt, monkeypatch, capsys):
    attempt(None, "--settings x=1")
    attempt("interrupted", "--settings x=2", killed=True)
    monkeypatch.setenv("CHAINLAB_EARLIER_STAGE", "1")
    assert attempt("interrupted", "--settings x=2") == "interrupted"
    assert attempt("a", "--settings x=3") == "None"
    assert "used as it is, though x changed from 1 to 3" in capsys.readouterr().out
