import pytest

from prerequisites import SHARED, require


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), "needs the reference data in ../shared")
    return SHARED
