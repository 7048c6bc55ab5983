import shutil
import subprocess

import pytest

from stepping import step


@pytest.fixture(scope="module")
def langs(shared, kaldi, tmp_path_factory):
    """Our lang directory and stock Kaldi's, from the same dict directory."""
    work_dir = tmp_path_factory.mktemp("lang")
    shutil.copytree(shared / "reference/an4/dict", work_dir / "dict")
    step(work_dir, "prepare_lang", "dict", "lang")
    return work_dir / "lang", shared / "reference/an4/lang"


def test_every_text_file_equals_stock_kaldis(langs):
    ours, theirs = langs
    names = [p.relative_to(theirs) for p in theirs.rglob("*") if p.is_file() and p.suffix != ".fst"]
    assert len(names) > 30
    for name in names:
        assert (ours / name).read_text().split() == (theirs / name).read_text().split(), name


@pytest.mark.parametrize("name", ["L.fst", "L_disambig.fst"])
def test_the_lexicon_transducers_equal_stock_kaldis(langs, name):
    ours, theirs = (lang / name for lang in langs)
    assert subprocess.run(["fstisomorphic", ours, theirs]).returncode == 0
