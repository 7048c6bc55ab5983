import os

import pytest

from chainlab.kaldi import program_path
from jobs.processes import succeed
from prerequisites import SHARED, require
from tiny import recipe_command, write_tiny_corpus


@pytest.fixture(scope="session")
def kaldi():
    """Puts Kaldi's programs on PATH, as path.sh does."""
    os.environ["PATH"] += os.pathsep + program_path()


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), "needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    # Every test of the recipe thereby shows that such characters stay text.
    folder = tmp_path_factory.mktemp("corpus") / "Allison's $HOME; (1)"
    folder.mkdir()
    write_tiny_corpus(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_run(tiny_corpus, tmp_path_factory):
    """A finished work directory. Copy it before changing it."""
    work_dir = tmp_path_factory.mktemp("run") / "work dir"
    screen = succeed(recipe_command(tiny_corpus, work_dir, "--nj", "2"), seconds=600)
    (work_dir.parent / "screen.txt").write_text(screen)
    return work_dir


@pytest.fixture(scope="session")
def tiny_egs(tiny_run):
    """An egs directory, with den.fst in the one above it."""
    return tiny_run / "exp/chain/egs"
