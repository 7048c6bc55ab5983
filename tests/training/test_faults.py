"""Awkward data, numbers that are not finite, and ranks that fail."""

import os
import re
import shutil
import signal

import numpy as np
import psutil
import pytest
import torch

from chainlab.steps.lib.training import summarise
from chainlab.training.loop import MAX_FAILURES_IN_A_ROW
from chainlab.training.progress import read_progress
from egs.kaldi_egs import NUM_PDFS, kaldi, random_egs, write_egs
from jobs.processes import run, wait_for
from lfmmi.synthetic import EMPTY, cyclic, fst_text
from tiny import train_command
from training import hooks
from training.runs import (
    ENDLESS,
    ONE_THREAD,
    Training,
    assert_finite,
    assert_same_training,
    info,
    load,
    run_training,
)

pytestmark = pytest.mark.slow

WIDTH = 4


@pytest.fixture
def egs_dir(tmp_path):
    """Writes random egs and their den.fst."""

    def write(egs, den_pdfs=NUM_PDFS):
        folder = tmp_path / "egs"
        folder.mkdir()
        write_egs(folder / "cegs.1.ark", egs)
        write_egs(folder / "valid_diagnostic.cegs", some_egs(3))
        graph = fst_text(cyclic(np.random.default_rng(0), 10, den_pdfs, 200))
        (tmp_path / "den.fst").write_bytes(kaldi("fstcompile", stdin=graph.encode()))
        return folder

    return write


def some_egs(count, context=12):
    return random_egs([WIDTH] * count, left=context, right=context)


@pytest.mark.parametrize(("size", "ranks", "steps"), [(128, 1, 1), (128, 2, 1), (32, 1, 4)])
def test_no_eg_is_dropped_for_want_of_a_full_minibatch(egs_dir, tmp_path, size, ranks, steps):
    run_training(egs_dir(some_egs(100)), tmp_path, f"train.minibatch_size={size}", ranks=ranks)
    assert (info(tmp_path, 0)["frames"], info(tmp_path, 0)["step"]) == (100 * WIDTH, steps)


@pytest.mark.parametrize("synchronised", [False, True])
def test_ranks_with_three_and_two_minibatches_and_one_to_validate(egs_dir, tmp_path, synchronised):
    settings = ("train.minibatch_size=4", f"train.sync_batch_norm={synchronised}")
    run_training(egs_dir(some_egs(20)), tmp_path, *settings, "train.validate_every=1", ranks=2)

    assert (info(tmp_path, 1)["frames"], info(tmp_path, 1)["step"]) == (20 * WIDTH, 6)
    assert "step 0: validation objf" in (tmp_path / "log/train.1.log").read_text()


def test_a_sequence_with_an_empty_numerator_is_skipped_and_counted(egs_dir, tmp_path):
    egs = some_egs(20)
    egs[3].numerator = egs[11].numerator = EMPTY

    run_training(egs_dir(egs), tmp_path, "train.minibatch_size=4", ranks=2)

    stated = info(tmp_path, 0)
    assert (stated["skipped_sequences"], stated["skipped_steps"]) == (2, 0)
    assert stated["frames"] == 18 * WIDTH
    assert_finite(load(tmp_path / "final.pt"))


@pytest.mark.parametrize("kind", ["NaN features", "infinite gradient"])
@pytest.mark.parametrize(("ranks", "synchronised"), [(1, False), (2, False), (2, True)])
def test_a_step_that_is_not_finite_is_skipped_by_all(train, tmp_path, kind, ranks, synchronised):
    settings = ("train.max_steps=4", "train.checkpoint_every=1", "train.keep_last=4")
    poison = hooks.poison(kind, [3], on_rank=ranks - 1)
    train(tmp_path, *settings, f"train.sync_batch_norm={synchronised}", ranks=ranks, hooks=[poison])

    before, after, last = (load(tmp_path / f"step-{step}.pt") for step in (2, 3, 4))
    torch.testing.assert_close(after["state_dict"], before["state_dict"], rtol=0, atol=0)
    moments = (each["optimisers"]["model"]["state"] for each in (after, before))
    torch.testing.assert_close(*moments, rtol=0, atol=0)
    assert_finite(last)
    assert info(tmp_path, 0)["skipped_steps"] == 1
    for rank in range(ranks):
        assert "skipped step 3" in (tmp_path / f"log/train.{rank}.log").read_text()


def test_outputs_of_forty_leave_all_finite(train, tmp_path):
    train(tmp_path, "train.max_steps=4", hooks=[hooks.poison("outputs of 40", [2, 3])])
    assert_finite(load(tmp_path / "final.pt"))
    assert info(tmp_path, 0)["objf"] < -2  # which no network starts from


@pytest.mark.parametrize(
    ("first", "size", "reason"),
    [(2, 4, f"the last {MAX_FAILURES_IN_A_ROW} steps"), (1, 64, "all steps of epoch 0")],
)
def test_a_run_of_skipped_steps_stops_with_a_reason(train, tmp_path, first, size, reason):
    poison = hooks.poison("NaN features", range(first, 1000), on_rank=0)
    output = train(tmp_path, f"train.minibatch_size={size}", ranks=2, hooks=[poison], status=1)
    assert output.count(f"error: {reason} were skipped") == 2
    assert not list(tmp_path.glob("*.pt"))


@pytest.mark.parametrize("pdfs", [NUM_PDFS // 2, 2 * NUM_PDFS])
def test_a_den_fst_of_another_tree_is_refused_with_both_numbers(egs_dir, tmp_path, pdfs):
    output = run_training(egs_dir(some_egs(4), den_pdfs=pdfs), tmp_path, status=1)
    complaint = output.partition("den.fst: ")[2]
    assert {str(pdfs), str(NUM_PDFS)} <= set(re.findall(r"\d+", complaint)), output
    assert "step 0" not in (tmp_path / "log/train.0.log").read_text()


def test_too_little_context_for_a_later_frame_shift_is_refused_at_once(egs_dir, tmp_path):
    layers = ("model.kernel_sizes=[3, 1, 3]", "model.subsampling_factors=[1, 3, 1]")
    output = run_training(egs_dir(some_egs(4, context=5)), tmp_path, *layers, status=1)
    assert "store 5 frames of left context, but 6 are needed" in output
    assert "step 0" not in (tmp_path / "log/train.0.log").read_text()


def test_a_truncated_archive_is_named_with_the_offset(egs_dir, tmp_path):
    folder = egs_dir(some_egs(8))
    os.truncate(folder / "cegs.1.ark", (folder / "cegs.1.ark").stat().st_size - 50)
    assert f"{folder}/cegs.1.ark, byte " in run_training(folder, tmp_path, status=1)


def test_other_egs_are_refused_on_resuming(tiny_egs, finished, tmp_path):
    fewer = shutil.copytree(tiny_egs, tmp_path / "egs")
    shutil.copy(tiny_egs.parent / "den.fst", tmp_path)
    (fewer / "cegs.2.ark").unlink()
    assert "was trained with other training data" in run_training(fewer, finished, status=1)


def test_two_trainings_share_a_host_but_not_a_directory(train, tiny_egs, unbroken, tmp_path):
    first = tmp_path / "first"
    with Training(tiny_egs, first, ranks=2, hooks=[hooks.wait_in_step(2, tmp_path)]) as training:
        wait_for((tmp_path / "waiting").exists)
        assert train(first, ranks=2, status=1).count(f"{first} is in use") == 2
        assert "complete after 1 step" in train(tmp_path / "second", "train.max_steps=1", ranks=2)
        (tmp_path / "waiting").unlink()
        assert [training.status(rank) for rank in (0, 1)] == [0, 0]
    assert_same_training(first, unbroken(2))


def test_a_copy_made_during_training_trains_at_once(train, tiny_egs, unbroken, tmp_path):
    original, copy, pause = (
        tmp_path / "original",
        tmp_path / "copy",
        hooks.wait_in_step(3, tmp_path),
    )
    with Training(tiny_egs, original, "train.checkpoint_every=2", ranks=2, hooks=[pause]):
        wait_for((tmp_path / "waiting").exists)
        shutil.copytree(original, copy)
        assert (copy / ".train.lock").exists() and read_progress(copy)
        assert "at step 2" in train(copy, ranks=2)
    assert_same_training(copy, unbroken(2))
    assert not read_progress(copy)


def test_the_launcher_shows_a_crashed_workers_error(tiny_egs, tmp_path):
    (tmp_path / "network.py").write_text(
        "import os, torch\n"
        "class Network(torch.nn.Linear):\n"
        "    left_context = right_context = 0\n"
        "    def __init__(self, feat_dim, ivector_dim, num_pdfs):\n"
        "        super().__init__(feat_dim, num_pdfs)\n"
        "    def forward(self, features):\n"
        "        if self.training and os.environ['RANK'] == '1':\n"
        "            raise RuntimeError('out of luck')\n"
        "        return super().forward(features[:, ::3])\n"
    )
    settings = (f"model.network={tmp_path}/network.py:Network", "train.world_size=2")

    result = run(train_command(tiny_egs, tmp_path, *settings), env=os.environ | ONE_THREAD)

    assert result.returncode == 1
    assert "rank 1 failed" in result.stderr and "RuntimeError: out of luck" in result.stderr


@pytest.mark.parametrize("victim", [0, 2])
def test_with_one_rank_killed_the_rest_exit_within_a_minute(tiny_egs, tmp_path, victim):
    with Training(tiny_egs, tmp_path, *ENDLESS, ranks=3) as training:
        wait_for((tmp_path / "epoch-0.pt").exists)
        training.processes[victim].kill()
        for rank in {0, 1, 2} - {victim}:
            assert training.status(rank, seconds=30) == 1
            assert f"rank {victim} has died" in training.output(rank)
            assert "Traceback" not in training.output(rank)


def test_with_one_rank_frozen_the_other_times_out_and_says_so(tiny_egs, tmp_path):
    freeze = hooks.signal_in_step(2, signal.SIGSTOP, on_rank=0)
    with Training(tiny_egs, tmp_path, "train.timeout=8", ranks=2, hooks=[freeze]) as training:
        assert training.status(1) == 1
        assert "timed out after 8 s. A rank is frozen" in training.output(1)
        assert psutil.Process(training.processes[0].pid).status() == psutil.STATUS_STOPPED


def test_a_fall_back_on_any_rank_reaches_the_recipes_screen(train, tmp_path, capsys):
    train(tmp_path, "train.max_steps=1", ranks=2, hooks=[hooks.lack_a_compiler(on_rank=1)])
    summarise(tmp_path)
    (warning,) = (line for line in capsys.readouterr().out.splitlines() if "warning" in line)
    assert "the slower torch one is used" in warning and "install a C compiler" in warning


def test_an_eg_that_changes_under_a_loader_worker_is_named(egs_dir, tmp_path):
    folder = egs_dir(some_egs(400))
    run_training(folder, tmp_path, "train.epochs=1")
    content = bytearray((folder / "cegs.1.ark").read_bytes())
    content[content.index(b"eg15 ") + 200] ^= 1  # between the samples of the index's signature
    (folder / "cegs.1.ark").write_bytes(content)
    output = run_training(folder, tmp_path, "train.loader_workers=1", status=1)
    assert "this eg has changed since it was indexed" in output
