"""The examples of docs/own-ideas.md, as the manual has them."""

import os
import signal

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chainlab import read_egs
from chainlab.kaldi.tables import read_table
from compatibility.test_manual import blocks
from egs.kaldi_egs import kaldi as run_kaldi
from egs.kaldi_egs import random_egs
from jobs.processes import CHAINLAB, run, succeed
from prerequisites import ROOT
from tiny import TINY_SETTINGS, set_flags
from training import hooks
from training.runs import ONE_THREAD, assert_same_training, load, run_training

pytestmark = pytest.mark.usefixtures("kaldi")

PAGE = [ROOT / "docs/own-ideas.md"]
(IDEAS,), (EXTRA_LOSS, TWO_HEADS) = blocks("python", PAGE), blocks("sh", PAGE)
SMALL = set_flags(*(setting for setting in TINY_SETTINGS if "optimiser" not in setting))


def follow(example, folder, *settings):
    """Run it in bash, with a small network."""
    script = """set -eo pipefail; small=("$@")
    chainlab() { "$0" "$@" "${small[@]}"; }
    """
    command = ["bash", "-c", script + example, CHAINLAB, *SMALL, *set_flags(*settings)]
    return succeed(command, seconds=300, cwd=folder, env=os.environ | ONE_THREAD)


def scalars(directory, tag):
    board = EventAccumulator(str(directory / "tensorboard")).Reload()
    return [each.value for each in board.Scalars(tag)]


def test_the_extra_loss_and_the_optimiser_act_and_resume_exactly(tiny_egs, tmp_path):
    (tmp_path / "ideas.py").write_text(IDEAS)
    (tmp_path / "exp").mkdir()
    (tmp_path / "exp/chain").symlink_to(tiny_egs.parent)
    follow(EXTRA_LOSS, tmp_path)
    whole = tmp_path / "exp/smooth"
    (group,) = load(whole / "final.pt")["optimisers"]["model"]["param_groups"]
    assert group["decoupled_weight_decay"] and "fused" not in group and group["lr"] < 0.02

    own = [
        f"{x}={tmp_path}/ideas.py:{y}"
        for x, y in [("loss.extra", "smoothness"), ("train.optimiser", "radam")]
    ]
    same = (*own, "model.dropout_schedule=0,0@0.2,0.3@0.5,0")
    broken, stop = tmp_path / "broken", hooks.signal_in_step(3, signal.SIGTERM)
    run_training(tiny_egs, broken, *same, ranks=2, hooks=[stop], status=128 + signal.SIGTERM)
    run_training(tiny_egs, broken, *same, ranks=2)
    assert_same_training(broken, whole)

    (tmp_path / "ideas.py").write_text(IDEAS.replace("0.1 *", "100 *"))
    assert "the code of loss.extra has changed" in run_training(tiny_egs, broken, *same, status=1)
    run_training(tiny_egs, tmp_path / "stiff", *same, ranks=2)
    loose, stiff = (scalars(x, "validation/extra_loss")[-1] for x in (whole, tmp_path / "stiff"))
    assert stiff / 100 < 0.5 * loose / 0.1


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("loss.extra={}:absent", "no class or function called absent; check loss.extra"),
        ("loss.extra={}:by_frame", "must return a tensor of one number"),
        ("train.optimiser={}:by_frame", "cannot be called with (parameters, lr=, weight_decay=)"),
    ],
)
def test_code_that_does_not_fit_is_explained(tiny_egs, tmp_path, setting, complaint):
    (source := tmp_path / "bad.py").write_text("def by_frame(net, batch, output): return output")
    assert complaint in run_training(tiny_egs, tmp_path, setting.format(source), status=1)


def test_a_minibatch_names_its_utterances(tiny_run, tiny_egs):
    named = {key for batch in read_egs(tiny_egs / "cegs.1.ark") for key in batch.utterances}
    assert len(named) > 20 and named <= read_table(tiny_run / "data/train_sp/text").keys()


def test_an_eg_with_two_outputs_is_read_for_each(tmp_path):
    (eg,) = random_egs([4])
    head, _, output = eg.text().removesuffix("</Nnet3ChainEg> \n").partition("<NumOutputs> 1 ")
    both = f"{head}<NumOutputs> 2 {output}{output.replace(' output ', ' other ')}</Nnet3ChainEg> "
    run_kaldi("nnet3-chain-copy-egs", "ark:-", f"ark:{tmp_path}/egs", stdin=f"a-0 {both}".encode())
    first, second = read_egs(tmp_path / "egs")
    assert (first.output, second.output) == ("output", "other")
    assert torch.equal(first.features, second.features) and second.utterances == ["a"]


def test_two_languages_share_a_network_and_each_head_decodes(chainlab, shared, tiny_run, tmp_path):
    (tmp_path / "exp").mkdir()
    (tmp_path / "exp/lang1").symlink_to(tiny_run / "exp/chain")
    (tmp_path / "exp/lang2").symlink_to(shared / "reference/an4")
    follow(TWO_HEADS, tmp_path, "train={epochs: 6, lr_decay: 0.8}")

    both = tmp_path / "exp/both"
    first, second = (load(both / f"output-{n}/final.pt")["state_dict"] for n in (1, 2))
    assert len(first["chain_head.output.bias"]) < len(second["chain_head.output.bias"]) == 424
    for name, tensor in first.items():
        is_shared = name.endswith(("weight", "bias")) and "_head." not in name
        assert not tensor.is_floating_point() or tensor.equal(second[name]) == is_shared, name
    for n in (1, 2):
        untrained, *_, trained = scalars(both, f"validation/output-{n}_objf")
        assert trained > untrained + 0.1

    data = (
        tiny_run / "exp/chain/graph",
        tiny_run / "data/dev_hires",
        "--set=decode.lattice_beam=1",
    )
    assert "%WER" in chainlab("decode", both / "output-1", *data).out
    assert "output-1 or" in chainlab("decode", both, *data, status=1).err
    lone = ("train", "--egs", both / "egs", "--den-fst", tmp_path / "exp/lang1/den.fst", both)
    assert "give --den-fst output-1=FILE --den-fst output-2=" in run([CHAINLAB, *lone]).stderr
