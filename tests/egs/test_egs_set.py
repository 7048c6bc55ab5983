import os
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch

from chainlab import read_egs
from chainlab.data.egs import index, open_files
from chainlab.data.egs.indexed import EgsSet
from chainlab.data.egs.plan import BLOCK_SIZE, WINDOW_SIZE, plan_minibatches
from chainlab.errors import InputError
from egs.kaldi_egs import NUM_PDFS, random_egs, write_egs

PLAIN = random_egs([4, 2, 4, 3, 4], left=5, right=2, ivector_dim=2)
MERGED = random_egs([4] * 3, left=3, right=4, ivector_dim=2)


@pytest.fixture
def archives(tmp_path):
    return [write_egs(tmp_path / "1.ark", PLAIN), write_egs(tmp_path / "2.ark", MERGED, merge=3)]


def test_describes_the_egs(archives):
    egs = EgsSet.open(archives)
    assert (len(egs), egs.num_frames, egs.subsampling) == (8, 29, 3)
    assert (egs.feat_dim, egs.ivector_dim, egs.num_pdfs) == (5, 2, {"output": NUM_PDFS})
    assert (egs.left_context, egs.right_context) == (3, 2)
    assert [list(numbers) for numbers in egs.plan(4, None)] == [[0, 2, 4, 5], [1], [3], [6, 7]]


def test_long_egs_count_for_more_in_a_minibatch(archives):
    egs = EgsSet.open(archives)
    frames = [egs.load(np.array([n]), 0, 0, 0).features.shape[1] // 3 for n in range(len(egs))]
    plan = egs.plan(4, None, long_frames=2)

    assert sorted(np.concatenate(plan)) == list(range(len(egs)))
    assert all(frames[each[0]] * (len(each) - 1) < 4 * 2 for each in plan)
    assert len(plan) > len(egs.plan(4, None)) == len(egs.plan(4, None, long_frames=max(frames)))


def test_loads_any_egs_with_their_utterances_and_few_open_files(archives, monkeypatch):
    monkeypatch.setattr(open_files, "_MAX_OPEN", 1)
    egs, before = EgsSet.open(archives), psutil.Process().num_fds()
    expected = [MERGED[2].features[2:-2], PLAIN[2].features[4:], MERGED[0].features[2:-2]]

    batch = egs.load(np.array([7, 2, 5]), 2, 1, -1)

    np.testing.assert_array_equal(batch.features, expected)
    assert batch.utterances == ["", "eg2", ""]
    assert psutil.Process().num_fds() <= before + 1


def test_too_little_context_is_refused(archives):
    with pytest.raises(InputError, match=r"2\.ark: the egs store 3 frames of left context, but 4"):
        EgsSet.open(archives).load(np.array([0, 5]), 4, 0, 0)


def test_the_index_is_reused_wherever_the_archives_move(archives, tmp_path, monkeypatch):
    first = EgsSet.open(archives, tmp_path / "exp/index")
    (tmp_path / "moved").mkdir()
    moved = [Path(shutil.move(path, tmp_path / "moved")) for path in archives]
    os.utime(moved[0], (0, 0))
    monkeypatch.delattr(index, "read_example")
    second = EgsSet.open(moved, tmp_path / "exp/index")
    assert second.fingerprint == first.fingerprint
    assert len(second.load(np.array([0, 5]), 0, 0, 0).features) == 2


def test_the_index_follows_a_change_of_the_same_size_and_date(archives, tmp_path):
    first = EgsSet.open(archives, tmp_path / "index")
    before = archives[0].stat()
    write_egs(archives[0], PLAIN[::-1])
    os.utime(archives[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert archives[0].stat().st_size == before.st_size
    assert EgsSet.open(archives, tmp_path / "index").fingerprint != first.fingerprint
    with pytest.raises(InputError, match=r"1\.ark, byte 6: this eg has changed"):
        first.load(np.array([0]), 0, 0, 0)


@pytest.mark.parametrize("kept", [0, 3, 200, -30])
def test_a_damaged_index_is_rebuilt(archives, tmp_path, kept):
    path = tmp_path / "index/1.ark.npz"
    fingerprint = EgsSet.open(archives, path.parent).fingerprint
    path.write_bytes(path.read_bytes()[:kept])
    assert EgsSet.open(archives, path.parent).fingerprint == fingerprint


def test_an_index_that_cannot_be_saved_is_only_a_warning(archives, caplog):
    assert len(EgsSet.open(archives, archives[0] / "index")) == 8
    assert "indexed again" in caplog.text


def test_egs_from_two_trees_are_refused(archives, tmp_path):
    other = random_egs([4], ivector_dim=2, num_pdfs=20)
    with pytest.raises(InputError, match=rf"3\.ark, byte 6: .*num_pdfs 20, .* has {NUM_PDFS}"):
        EgsSet.open([*archives, write_egs(tmp_path / "3.ark", other)])


@pytest.mark.parametrize(
    ("kept", "complaint"), [(0, "holds no egs"), (-9, r"byte \d+: .*truncated")]
)
def test_an_unfinished_archive_is_refused(archives, kept, complaint):
    archives[0].write_bytes(archives[0].read_bytes()[:kept])
    with pytest.raises(InputError, match=complaint):
        EgsSet.open(archives[:1])


@pytest.mark.parametrize("name", ["cegs.1.ark", "valid_diagnostic.cegs"])
def test_stock_kaldi_egs(shared, name):
    archive = shared / "reference/an4/egs" / name
    egs = EgsSet.open([archive])
    assert (egs.feat_dim, egs.num_pdfs, egs.left_context, egs.right_context) == (
        40,
        {"output": 424},
        16,
        16,
    )
    # Larger than the archive, so that there is one partial minibatch of each width.
    streamed = read_egs(archive, 1000, 15, 15, frame_shift=1)
    for numbers, expected in zip(egs.plan(1000, None), streamed, strict=True):
        batch = egs.load(numbers, 15, 15, 1)
        assert torch.equal(batch.features, expected.features)
        assert batch.utterances == expected.utterances


@pytest.mark.parametrize("count", [1, 100, 3 * WINDOW_SIZE + 5])
def test_a_plan_uses_each_eg_once_in_minibatches_of_one_bucket(count):
    buckets = np.random.default_rng(0).choice([0, 2, 3], count)
    plan = plan_minibatches(buckets, 128, [1, 2])
    assert sorted(np.concatenate(plan)) == list(range(count))
    assert all(len(set(buckets[numbers])) == 1 for numbers in plan)
    assert sum(len(numbers) != 128 for numbers in plan) <= 3


def test_the_seed_alone_decides_the_order():
    def order(*seed):
        return np.concatenate(plan_minibatches(np.zeros(500, int), 8, seed)).tolist()

    assert order(1, 2) == order(1, 2) != order(2, 1)


def test_minibatches_mix_distant_egs_yet_reading_stays_local():
    buckets = np.arange(8 * WINDOW_SIZE) % 2
    plan = plan_minibatches(buckets, 32, [0])
    assert np.ptp(plan[0]) > 4 * WINDOW_SIZE
    assert len(set(plan[0] // BLOCK_SIZE)) > 24
    half_a_window = np.concatenate(plan[: WINDOW_SIZE // 64])
    assert len(set(half_a_window // BLOCK_SIZE)) <= WINDOW_SIZE // BLOCK_SIZE
