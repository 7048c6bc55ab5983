from contextlib import closing

import pytest

from cluster.schedulers import GridEngine, Slurm


@pytest.fixture(scope="session")
def sge(tmp_path_factory):
    with closing(GridEngine()) as cluster:
        cluster.start(tmp_path_factory.mktemp("sge"))
        yield cluster


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    with closing(Slurm()) as cluster:
        cluster.start(tmp_path_factory.mktemp("slurm"))
        yield cluster


@pytest.fixture(params=["sge", "slurm"])
def cluster(request):
    return request.getfixturevalue(request.param)
