"""Egs that refer to their frames, beside egs that hold copies."""

import shutil

import pytest
import torch

from chainlab import read_egs
from chainlab.data.egs.indexed import EgsSet
from chainlab.errors import InputError
from jobs.processes import succeed
from prerequisites import ROOT
from training.runs import info, run_training


@pytest.fixture(scope="module")
def work(tiny_run, tmp_path_factory):
    """A copy of the tiny run, with such egs in `exp/chain/referring`."""
    work = shutil.copytree(tiny_run, tmp_path_factory.mktemp("copy") / "work", symlinks=True)
    (lattices,) = work.glob("exp/*_lats")
    places = ("data/train_sp_hires", "exp/chain", "exp/chain/referring", lattices)
    succeed([ROOT / "steps/get_egs.sh", *places, "--set", "egs.copy_frames=false"], cwd=work)
    return work


def by_chunk(archive):
    found = {}
    for batch in read_egs(archive, 1):
        found.setdefault(batch.utterances[0], []).append(batch.features)
    return found


def test_they_give_the_frames_of_the_copies_from_the_same_files(work):
    referring, copies = (by_chunk(work / f"exp/chain/{x}/cegs.1.ark") for x in ("referring", "egs"))

    assert referring.keys() == copies.keys() and len(copies) > 20
    for utterance, chunks in copies.items():
        for copy in chunks:  # which was compressed a second time
            errors = [
                (x - copy).abs().mean() for x in referring[utterance] if x.shape == copy.shape
            ]
            assert min(errors) < 0.02 * copy.std()
    features = (work / "data/train_sp_hires/feats.scp").read_text().splitlines()[0]
    archive = features.split(maxsplit=1)[1].rpartition(":")[0]
    assert (work / "exp/chain/referring/frames.1.ark").samefile(archive)


def test_a_training_on_them_uses_the_stored_index_and_learns_as_much(work, tmp_path):
    for name in ("referring", "egs"):
        run_training(work / "exp/chain" / name, tmp_path / name)
    objectives = [info(tmp_path / name, 1)["objf"] for name in ("referring", "egs")]
    assert objectives[0] == pytest.approx(objectives[1], abs=0.15)
    assert not list(tmp_path.glob("*/.index"))


def test_they_can_be_moved_but_need_their_own_frames(work, tmp_path):
    original = EgsSet.open([work / "exp/chain/referring/cegs.1.ark"])
    egs = shutil.copytree(work / "exp/chain/referring", tmp_path / "egs")
    moved, numbers = EgsSet.open([egs / "cegs.1.ark"]), original.plan(8, None)[0]
    assert torch.equal(*(each.load(numbers, 0, 0, 0).features for each in (original, moved)))
    assert moved.fingerprint == original.fingerprint

    shutil.copyfile(egs / "frames.2.ark", egs / "frames.1.ark")
    assert EgsSet.open([egs / "cegs.1.ark"]).fingerprint != original.fingerprint
    (egs / "frames.1.ark").unlink()
    with pytest.raises(InputError, match=r"frames\.1\.ark: is missing"):
        EgsSet.open([egs / "cegs.1.ark"])
