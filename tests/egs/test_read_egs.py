import shlex
from collections import Counter

import numpy as np
import pytest
import torch

from chainlab import ChainLoss, read_egs
from chainlab.errors import InputError
from egs.kaldi_egs import NUM_PDFS, kaldi, random_egs, write_egs
from lfmmi.synthetic import random_problem

WIDTHS = [4, 2, 4, 4, 3, 2, 4, 4]


@pytest.fixture
def archive(tmp_path):
    folder = tmp_path / "my egs"
    folder.mkdir()
    return write_egs(folder / "egs.ark", random_egs(WIDTHS, ivector_dim=2))


def contents(batches):
    return [(batch.features, batch.ivectors, batch.supervision.graphs) for batch in batches]


def assert_same_batches(actual, expected):
    torch.testing.assert_close(contents(actual), contents(expected), rtol=0, atol=0)


def test_widths_are_kept_apart_and_no_eg_is_dropped(archive):
    egs = random_egs(WIDTHS, ivector_dim=2)
    batches = list(read_egs(f"ark:{archive}", minibatch_size=3))
    for batch, numbers in zip(batches, [[0, 2, 3], [1, 5], [4], [6, 7]], strict=True):
        np.testing.assert_array_equal(batch.features, [egs[n].features for n in numbers])
        np.testing.assert_array_equal(batch.ivectors, [egs[n].ivector for n in numbers])
        np.testing.assert_array_equal(
            batch.supervision.deriv_weights, [egs[n].deriv_weights for n in numbers]
        )
        assert (batch.left_context, batch.right_context) == (4, 3)


def test_merged_egs_are_regrouped(tmp_path):
    merged = write_egs(tmp_path / "merged.ark", random_egs([3] * 7), merge=4)
    batches = list(read_egs(merged, minibatch_size=5))
    assert [len(batch.features) for batch in batches] == [5, 2]
    assert batches[0].ivectors is None


@pytest.mark.parametrize(
    "form", ["{ark}", "{scp}", "scp:{scp}", "ark,s,cs:{ark}", "bg,ark:{ark}", "ark:cat {quoted} |"]
)
def test_every_way_of_naming_the_egs(archive, form):
    names = {"ark": archive, "scp": archive.with_suffix(".scp")}
    rspecifier = form.format(**names, quoted=shlex.quote(str(archive)))
    assert_same_batches(read_egs(rspecifier), read_egs(f"ark:{archive}"))


def test_a_bare_path_is_never_a_command(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        list(read_egs(f"touch {tmp_path}/ran |"))
    assert not (tmp_path / "ran").exists()


def test_a_failing_command_is_an_error():
    with pytest.raises(InputError, match="exited with status 3"):
        list(read_egs("ark:exit 3 |"))


def test_abandoning_a_pipe_ends_its_command(archive, tmp_path):
    ended = tmp_path / "ended"
    command = f"while cat {shlex.quote(str(archive))}; do :; done; touch {ended}"
    batches = read_egs(f"ark:{command} |", minibatch_size=1)
    next(batches)
    batches.close()
    assert ended.exists()


def test_a_malformed_script_line_is_named(tmp_path):
    (tmp_path / "egs.scp").write_text("\nlonely\n")
    with pytest.raises(InputError, match=r"egs\.scp:2: "):
        list(read_egs(tmp_path / "egs.scp"))


@pytest.mark.parametrize("contexts", [(None, None), (2, 1)])
@pytest.mark.parametrize("shift", [-2, -1, 1, 2, 3])
def test_frame_shift_is_kaldis(archive, shift, contexts):
    shifted = archive.with_name("shifted.ark")
    kaldi("nnet3-chain-copy-egs", f"--frame-shift={shift}", f"ark:{archive}", f"ark:{shifted}")
    ours, theirs = (
        list(read_egs(archive, 8, *contexts, shift)),
        list(read_egs(shifted, 8, *contexts)),
    )
    assert_same_batches(ours, theirs)
    assert ours[0].left_context == theirs[0].left_context


def test_a_positive_shift_delays_the_input(archive):
    batch = next(read_egs(archive, 1, left_context=2, right_context=1, frame_shift=1))
    np.testing.assert_array_equal(batch.features[0], random_egs([4])[0].features[1:-3])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"left_context": 9}, "store 4 frames of left context, but 9 are needed"),
        ({"right_context": 3, "frame_shift": -1}, "store 3 frames of right context, but 4"),
    ],
)
def test_too_little_context_names_both_numbers(archive, options, complaint):
    with pytest.raises(InputError, match=rf"egs\.ark: .*{complaint}"):
        next(read_egs(archive, **options))


def test_egs_with_different_stored_contexts_share_a_window(tmp_path):
    archive = write_egs(tmp_path / "egs.ark", random_egs([3], left=2) + random_egs([3], left=6))
    assert [batch.left_context for batch in read_egs(archive)] == [2, 6]
    assert [len(batch.features) for batch in read_egs(archive, left_context=2)] == [2]


def test_a_batch_moves_as_a_whole(archive):
    batch = next(read_egs(archive)).to("meta")
    tensors = [batch.features, batch.ivectors, batch.supervision.pdfs, *batch.supervision.graphs]
    assert all(tensor.is_meta for tensor in tensors)


def test_a_batch_is_pinned_as_a_whole(archive, monkeypatch):
    # Real pinning needs a GPU, so the device stands for it.
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor.to("meta"))
    batch = next(read_egs(archive)).pin_memory()
    tensors = [batch.features, batch.ivectors, batch.supervision.pdfs, *batch.supervision.graphs]
    assert all(tensor.is_meta for tensor in tensors)


@pytest.mark.filterwarnings("ignore:.*encountered in:RuntimeWarning")
@pytest.mark.parametrize("unconstrained", [False, True])
@pytest.mark.slow
def test_a_damaged_archive_is_refused_or_safe_to_train_on(tmp_path, unconstrained):
    egs = random_egs([2, 2], left=1, right=0, ivector_dim=1, unconstrained=unconstrained)
    archive = write_egs(tmp_path / "egs.ark", egs, merge=2, compress=True)
    content = np.fromfile(archive, np.uint8)
    criterion = ChainLoss(random_problem(0, num_pdfs=NUM_PDFS).graph)
    rng = np.random.default_rng(0)
    outcomes = Counter()
    for offset in range(len(content)):
        damaged = content.copy()
        damaged[offset] ^= rng.choice([1, 0x7F, 0x80, 0xFF])
        with archive.open("r+b") as stream:
            damaged.tofile(stream)
        try:
            (batch,) = read_egs(archive)
            output = torch.zeros(2, 2, NUM_PDFS, requires_grad=True)
            criterion(output, batch.supervision).loss.backward()
        except InputError:
            outcomes["refused"] += 1
        else:
            assert output.grad.isfinite().all()
            outcomes["used"] += 1
    assert outcomes["refused"] > outcomes["used"] > 0
