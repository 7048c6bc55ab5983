import shutil
from functools import cache, partial

import pytest

from training.runs import run_training


@pytest.fixture(scope="session")
def train(tiny_egs):
    """`run_training` on the tiny egs."""
    return partial(run_training, tiny_egs)


@pytest.fixture(scope="session")
def unbroken(train, tmp_path_factory):
    """The directory of an undisturbed training on so many ranks. It must not be changed."""

    @cache
    def directory(ranks=1):
        path = tmp_path_factory.mktemp("unbroken")
        train(path, "train.checkpoint_every=3", "train.keep_last=99", ranks=ranks)
        return path

    return directory


@pytest.fixture
def finished(unbroken, tmp_path):
    """A copy of one rank's training, with a checkpoint of every third step."""
    return shutil.copytree(unbroken(), tmp_path / "finished")
