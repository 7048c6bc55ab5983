"""Checkpoints that are damaged, foreign, or cannot be written."""

import shutil

import pytest
import torch

from chainlab.errors import InputError
from chainlab.training.checkpoint import CHECKPOINT_VERSION, DamagedCheckpoint, load_checkpoint
from training import hooks
from training.runs import assert_same_training, assert_same_weights, load


def flip_a_bit(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def test_damaged_checkpoints_are_passed_over(train, unbroken, tmp_path):
    _, *damaged = (
        shutil.copy(unbroken() / f"step-{n}.pt", tmp_path / f"step-{n}.pt") for n in (3, 6, 9, 12)
    )
    in_a_weight, in_a_key, cut_short = damaged
    weight = load(in_a_weight)["state_dict"]["first.affine.weight"].numpy().tobytes()
    flip_a_bit(in_a_weight, in_a_weight.read_bytes().index(weight))
    flip_a_bit(in_a_key, in_a_key.read_bytes().index(b"position"))
    cut_short.write_bytes(cut_short.read_bytes()[:-100])

    output = train(tmp_path)

    assert all(f"{path}: is damaged" in output for path in damaged)
    assert "step-3.pt, at step 3" in output
    assert_same_training(tmp_path, unbroken())


def test_a_damaged_last_epoch_is_restored_from_its_copy(train, unbroken, finished):
    (finished / "epoch-1.pt").write_bytes(b"")
    assert "epoch 1:" not in train(finished)
    assert_same_weights(finished, unbroken(), "epoch-1.pt")


def test_if_all_are_damaged_nothing_is_overwritten(train, tmp_path):
    (tmp_path / "epoch-0.pt").write_bytes(b"PK")
    assert "every checkpoint in" in train(tmp_path, status=1)
    assert (tmp_path / "epoch-0.pt").read_bytes() == b"PK"


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_full_disk_leaves_the_previous_checkpoint_whole(train, unbroken, tmp_path, ranks):
    settings = ("train.checkpoint_every=3", "train.keep_last=1")
    room = 2000  # for the test's copy of the screen, but not for TensorBoard's file or the log
    (tmp_path / "log").mkdir()
    (tmp_path / "log/train.0.log").write_text(room * "\n")

    output = train(tmp_path, *settings, ranks=ranks, hooks=[hooks.fill_the_disk(4, room)], status=1)

    assert f"could not write {tmp_path}/step-6.pt" in output and "make room" in output
    assert output.count("TensorBoard's file ends at step") == 1
    assert [path.name for path in tmp_path.iterdir() if ".pt" in path.name] == ["step-3.pt"]
    assert "at step 3" in train(tmp_path, *settings, ranks=ranks)
    assert_same_training(tmp_path, unbroken(ranks))


class _MakesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_loading_runs_no_code(unbroken, tmp_path):
    content = load(unbroken() / "final.pt") | {"objf": _MakesAFile(tmp_path / "made")}
    torch.save(content, tmp_path / "model.pt")
    with pytest.raises(DamagedCheckpoint, match="more than tensors and plain data"):
        load_checkpoint(tmp_path / "model.pt")
    assert not (tmp_path / "made").exists()


def test_another_programs_file_is_named_as_such(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "model.pt")
    with pytest.raises(InputError, match=r"model\.pt: is not a chainlab checkpoint"):
        load_checkpoint(tmp_path / "model.pt")


def test_a_newer_format_stops_the_run_and_is_not_taken_for_damage(train, finished):
    newest = finished / "epoch-1.pt"
    torch.save(load(newest) | {"version": CHECKPOINT_VERSION + 1}, newest)
    assert "from a newer chainlab; upgrade" in train(finished, status=1)


def test_a_bundles_network_cannot_be_resumed(train, tiny_run, tmp_path):
    output = train(tmp_path, resume_from=tiny_run / "exp/chain/model/network.pt", status=1)
    assert "holds weights only" in output and "train.init_from" in output
