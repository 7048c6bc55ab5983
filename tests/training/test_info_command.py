"""`chainlab info`."""

import json
import signal
import sys

import pytest

from chainlab.cli import main
from jobs.processes import succeed, wait_for
from training import hooks
from training.runs import Training, info


@pytest.fixture
def show(capsys):
    def show(*arguments, status=0):
        assert main(["info", *map(str, arguments)]) == status
        return "".join(capsys.readouterr())

    return show


def test_the_table_has_a_row_for_each_epoch_and_marks_the_best(show, unbroken):
    heading, *rows = (line.split() for line in show(unbroken()).splitlines())

    assert heading[:5] == ["epoch", "learning", "rate", "objf", "validation"]
    assert len(rows) == 2
    for epoch, row in enumerate(rows):
        stated = info(unbroken(), epoch)
        expected = [stated[key] for key in ("epoch", "learning_rate", "objf", "validation_objf")]
        assert list(map(float, row[:4])) == pytest.approx(expected, abs=1e-4)
        assert (row[-1] == "best") == (epoch == info(unbroken(), 1)["best_epoch"])


def test_json_has_every_field(show, unbroken):
    expected = [info(unbroken(), epoch) | {"interrupted": False} for epoch in (0, 1)]
    assert json.loads(show(unbroken(), "--json")) == expected


def test_an_interrupted_epoch_shows_until_it_is_finished(show, train, tmp_path):
    train(tmp_path, "train.max_steps=2")
    train(tmp_path, hooks=[hooks.signal_in_step(4, signal.SIGTERM)], status=128 + signal.SIGTERM)
    assert show(tmp_path).endswith("interrupted\n")
    (epoch,) = json.loads(show(tmp_path, "--json"))
    assert (epoch["step"], epoch["validation_objf"], epoch["interrupted"]) == (4, None, True)

    train(tmp_path, "train.max_steps=4")
    assert show(tmp_path).endswith("best\n")


@pytest.mark.parametrize("epochs", [0, 1])
def test_while_training_runs(show, tiny_egs, unbroken, tmp_path, epochs):
    pause = hooks.wait_in_step(epochs * info(unbroken(), 0)["step"] + 2, tmp_path)
    with Training(tiny_egs, tmp_path, hooks=[pause]):
        wait_for((tmp_path / "waiting").exists)
        assert len(json.loads(show(tmp_path, "--json"))) == epochs
        table = show(tmp_path)
    assert ("No epoch has finished yet" in table) == (epochs == 0)
    assert "% of training" in table


def test_it_does_not_import_torch(unbroken):
    program = "import sys, chainlab.cli; chainlab.cli.main(); print('torch' in sys.modules)"
    output = succeed([sys.executable, "-c", program, "info", unbroken()])
    assert "best" in output and output.endswith("False\n")


def test_a_directory_without_a_training_is_named(show, tmp_path):
    assert f"{tmp_path}/none: holds no training" in show(tmp_path / "none", status=1)


def test_a_damaged_info_file_is_placed_and_the_cure_works(show, train, unbroken, finished):
    (finished / "epoch-0-info").write_text("epoch: 0\nobjf: low\n")
    assert "epoch-0-info:2: expected NAME: NUMBER. Delete" in show(finished, status=1)

    (finished / "epoch-0-info").unlink()
    train(finished)
    assert show(finished) == show(unbroken())
