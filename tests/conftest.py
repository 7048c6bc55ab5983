import fcntl
import gc
import itertools
import json
import os
import shutil
from pathlib import Path

import pytest
import torch

from chainlab.bundle.manifest import write_manifest
from chainlab.bundling.network import write_network
from chainlab.cli import main
from chainlab.kaldi.programs import program_path
from chainlab.training.checkpoint import load_checkpoint
from jobs.processes import succeed
from prerequisites import SHARED, require
from quick import is_slow
from tiny import recipe_command, write_tiny_corpus
from training.runs import run_training

# Triton reads this when it is first imported, which transformers does too.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

ODD_NAME = "my model #1; $(touch ran) |"
# The first needs no shared run, so it fills the time in which another worker makes that.
SLOWEST_FIRST = ("recipe/test_standard_recipes", "cluster/", "recipe/", "tasks/", "training/")
KEPT_FIXTURES = (name := os.environ.get("CHAINLAB_TEST_FIXTURES")) and Path(name).resolve()

gc.set_threshold(50_000)  # torch's tracing makes millions of objects


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_collection_modifyitems(config, items):
    """Quick tests go last, so that the workers finish together."""
    prefixes = [f"tests/{name}" for name in SLOWEST_FIRST]
    items.sort(key=lambda item: [item.nodeid.startswith(each) for each in prefixes], reverse=True)
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=list(filter(is_slow, items)))
        items[:] = itertools.filterfalse(is_slow, items)


@pytest.fixture(scope="session")
def kaldi():
    """Puts Kaldi's programs on PATH, as path.sh does."""
    os.environ["PATH"] += os.pathsep + program_path()


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), "needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """`made_once(name, fill)` is a folder that the first worker to ask fills for all.

    CHAINLAB_TEST_FIXTURES=DIR keeps these folders in DIR for later runs. Remove one of them, or
    all of DIR, after changing the code that fills it.
    """
    base = tmp_path_factory.getbasetemp()
    common = base if worker_id == "master" else base.parent
    if KEPT_FIXTURES:
        common = KEPT_FIXTURES
        common.mkdir(parents=True, exist_ok=True)

    def made_once(name, fill):
        folder = common / name
        with (common / f"{name}.lock").open("a+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (os.fstat(lock.fileno()).st_size and folder.is_dir()):
                lock.truncate(0)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                lock.write("done")
        return folder

    return made_once


@pytest.fixture(scope="session")
def tiny_corpus(made_once):
    # Every test of the recipe thereby shows that such characters stay text.
    return made_once("Allison's $HOME; (1)", write_tiny_corpus)


@pytest.fixture(scope="session")
def tiny_run(made_once, tiny_corpus):
    """A finished work directory. Copy it before changing it."""

    def fill(folder):
        screen = succeed(recipe_command(tiny_corpus, folder / "work dir", "--nj", "2"), seconds=600)
        (folder / "screen.txt").write_text(screen)

    return made_once("run", fill) / "work dir"


@pytest.fixture(scope="session")
def tiny_egs(tiny_run):
    """An egs directory, with den.fst in the one above it."""
    return tiny_run / "exp/chain/egs"


@pytest.fixture(scope="session")
def bundle(made_once, tiny_run, tiny_egs):
    """The tiny run's bundle, moved, with a network that has learnt its training set by heart."""

    def fill(folder):
        settings = ("train={epochs: 24, lr_schedule: cosine}", "model.dropout_schedule=0")
        run_training(tiny_egs, folder / "exp", *settings)
        moved = shutil.copytree(tiny_run / "exp/chain/model", folder / ODD_NAME)
        manifest = json.loads((moved / "bundle.json").read_text())
        manifest |= write_network(load_checkpoint(folder / "exp/final.pt"), moved, False)
        search = {"lm_weight": 9, "insertion_penalty": 0.5, "beam": 13, "lattice_beam": 4}
        write_manifest(moved, **manifest | search)  # with the new network's checksum

    return made_once("bundle", fill) / ODD_NAME


@pytest.fixture
def chainlab(capsys):
    """Runs the command in this process, which has torch loaded. Gives its output and errors."""

    def command(*arguments, status=0):
        threads = torch.get_num_threads()
        try:
            outcome = main([str(argument) for argument in arguments])
        except SystemExit as usage_error:
            outcome = usage_error.code
        finally:
            torch.set_num_threads(threads)
        captured = capsys.readouterr()
        assert outcome == status, captured.err
        return captured

    return command
