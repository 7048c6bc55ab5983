"""The bundle in OUTPUT is whole until the new one is."""

import errno
import os
import signal
from pathlib import Path

import pytest

from chainlab.adaptation.output import filling
from chainlab.bundle.manifest import write_manifest
from chainlab.errors import ChainlabError

OLD = ("tree", "graph/HCLG.fst", "lm/rescoring.lm", "ivector/final.ie")
NEW = ("tree", "graph/HCLG.fst", "lm/graph.lm")


def write_bundle(folder, names, content):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    write_manifest(folder, "chain", 16000)


def contents(folder):
    """Every file and empty folder, less those that are hidden."""
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*")}
    return {
        name: path.is_file() and path.read_text()
        for name, path in paths.items()
        if not name.startswith(".") and (path.is_file() or not any(path.iterdir()))
    }


def replace(folder, then=lambda: None):
    with filling(folder, "settings", []) as output:
        output.once("all", lambda: write_bundle(output.draft, NEW, "new"))
        then()


@pytest.fixture
def folder(tmp_path):
    write_bundle(tmp_path / "model", OLD, "old")
    (tmp_path / "model/lm/notes").write_text("mine")
    return tmp_path / "model"


@pytest.fixture
def replaced(tmp_path):
    write_bundle(tmp_path / "expected", NEW, "new")
    return contents(tmp_path / "expected") | {"lm/notes": "mine"}


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (ChainlabError("refused"), "^refused$"),
        (KeyboardInterrupt(), "^$"),
        (OSError(errno.ENOSPC, "No space"), "the disk that holds .*model is full.*make room"),
    ],
)
def test_a_failure_leaves_the_old_bundle_and_a_rerun_replaces_it(
    folder, replaced, failure, message
):
    def fail():
        raise failure

    before = contents(folder)
    with pytest.raises((ChainlabError, KeyboardInterrupt), match=message):
        replace(folder, fail)
    assert contents(folder) == before

    replace(folder)
    assert contents(folder) == replaced and not list(folder.glob(".*"))


@pytest.mark.parametrize("moved", range(4))
def test_a_run_that_dies_between_two_renames_is_finished_by_the_next(
    folder, replaced, monkeypatch, moved
):
    allowed, rename = iter(range(moved)), Path.replace

    def die_soon():
        monkeypatch.setattr(Path, "replace", lambda *paths: (next(allowed), rename(*paths)))

    with pytest.raises(RuntimeError):
        replace(folder, die_soon)
    monkeypatch.undo()
    assert not (folder / "bundle.json").exists()

    replace(folder)
    assert contents(folder) == replaced


def test_ctrl_c_does_not_stop_the_renames(folder, replaced, monkeypatch):
    rename = Path.replace

    def interrupt_each(*paths):
        os.kill(os.getpid(), signal.SIGINT)
        rename(*paths)

    replace(folder, lambda: monkeypatch.setattr(Path, "replace", interrupt_each))
    assert contents(folder) == replaced


def test_an_obstacle_is_found_before_the_old_bundle_is_removed(folder, tmp_path):
    (folder / "graph").symlink_to((folder / "graph").rename(tmp_path / "elsewhere"))
    before = contents(folder)
    with pytest.raises(ChainlabError, match="graph: is a link"):
        replace(folder)
    assert contents(folder) == before


def test_nothing_is_removed_through_a_link(folder, tmp_path):
    (folder / "ivector").symlink_to((folder / "ivector").rename(tmp_path / "elsewhere"))
    replace(folder)
    assert contents(tmp_path / "elsewhere") == {"final.ie": "old"}
