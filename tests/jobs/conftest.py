import pytest

from jobs.processes import write_slow_saver


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The current directory, awkwardly named, with `./saver` in it."""
    folder = tmp_path / "my $work; dir"
    folder.mkdir()
    write_slow_saver(folder)
    monkeypatch.chdir(folder)
    return folder
