"""Stage 7 by our own search, beside Kaldi's."""

import json
import shutil

import pytest

from bundle.copies import in_float
from chainlab.bundle.manifest import Bundle
from chainlab.bundling.search_tuning import Trial, beam_ladder, choose_search
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kaldi.tables import read_table
from chainlab.scoring.lattice_grid import GRID, best_labels
from chainlab.search.lattice_archive import read_lattices
from jobs.processes import succeed
from records import files_in_no_record
from stepping import step
from tiny import recipe_command, set_flags


def test_kaldis_decoder_finds_the_same_words(tiny_corpus, tiny_run, tmp_path):
    """With beams that prune nothing which matters, and the network in float32 for both."""
    work_dir = shutil.copytree(tiny_run, tmp_path / "copy")
    chain = work_dir / "exp/chain"
    wide = ("decode.beam=20", "decode.lattice_beam=4", "decode.decoder=kaldi")

    succeed(recipe_command(tiny_corpus, work_dir, "--stage=7", *set_flags(*wide)), seconds=300)

    assert "latgen-faster-mapped" in (chain / "decode_dev/log/decode.1.log").read_text()
    assert files_in_no_record(work_dir) == []
    manifest = json.loads((chain / "model/bundle.json").read_text())
    in_float(chain / "model", work_dir / "exp/float")
    step(work_dir, "search", "exp/float", "data/dev_hires", "exp/own")
    neutral = GRID.index((10, 0.0))
    ours, kaldis = (
        {
            key: best_labels(each)[neutral]
            for f in d.glob("lat.*.gz")
            for key, each in read_lattices(f)
        }
        for d in (work_dir / "exp/own", chain / "decode_dev")
    )
    assert ours == kaldis and any(ours.values()) and manifest["beam"] == 20


@pytest.mark.parametrize(("weight", "penalty"), [(7, 0.0), (12, 0.5), (17, 1.0)])
def test_kaldi_finds_the_same_best_paths_in_our_lattices(tiny_run, tmp_path, weight, penalty):
    shutil.copy(tiny_run / "exp/chain/decode_dev/lat.1.gz", tmp_path)
    run_kaldi(
        ["lattice-scale", f"--inv-acoustic-scale={weight}", "ark:gunzip -c lat.1.gz |", "ark:-"],
        ["lattice-add-penalty", f"--word-ins-penalty={penalty}", "ark:-", "ark:-"],
        ["lattice-best-path", "ark:-", "ark,t:paths"],
        cwd=tmp_path,
    )
    kaldis = {key: [*map(int, row.split())] for key, row in read_table(tmp_path / "paths").items()}
    place = GRID.index((weight, penalty))
    ours = {key: best_labels(each)[place] for key, each in read_lattices(tmp_path / "lat.1.gz")}
    assert ours == kaldis and ours


@pytest.mark.parametrize(
    ("errors", "rung"), [((100, 101, 101, 102), 2), ((100, 102, 99, 99), 0), ((100,) * 4, 3)]
)
def test_beams_narrow_until_that_costs_a_tenth_of_a_point(tmp_path, errors, rung):
    ladder = beam_ladder({}, words=2000)
    counts = {str(Trial(False, beams)): [n + 9, n] for beams, n in zip(ladder, errors, strict=True)}
    chosen = choose_search(Bundle(tmp_path, {}), ladder, [counts | {"length": 2000}])
    assert chosen == ladder[rung]._asdict()


def test_a_small_dev_set_and_a_beam_that_is_set_narrow_nothing():
    assert beam_ladder({}, words=500) == beam_ladder({}, words=2000)[:1]
    assert {each.beam for each in beam_ladder({"beam": 9}, words=2000)} == {9}
