"""A Kaldi user's way: stock egs, their own network, and Kaldi's own decoder."""

import filecmp
import shutil
from pathlib import Path

import numpy as np
import pytest

from chainlab.corpora import an4
from chainlab.kaldi.archive import read_matrices
from jobs.processes import CHAINLAB, run, succeed
from stepping import step
from tiny import set_flags

INFER = (CHAINLAB, "infer", "--trust-code")


@pytest.fixture(scope="module")
def trained(shared, kaldi, tmp_path_factory):
    """A folder with `exp`, trained on five minutes of egs, and `data`, AN4's dev set."""
    folder, stock = tmp_path_factory.mktemp("stock"), shared / "reference/an4"
    an4.prepare(folder / "corpus", shared / "corpora/an4")
    step(folder, "make_mfcc", "hires", "corpus/dev", "data")
    settings = set_flags(
        f"model.network={Path(__file__).with_name('own_network.py')}:Convolutions",
        "model.options.width=128",
        "train={epochs: 12, learning_rate: 0.004, lr_decay: 0.85}",
        "loss.xent_regularize=1",
        "train={world_size: 2, minibatch_size: 4, lr_scaling: none}",
    )
    inputs = ("--egs", stock / "egs", "--den-fst", stock / "den.fst")
    succeed([CHAINLAB, "train", *inputs, *settings, "exp"], seconds=300, cwd=folder)
    succeed([*INFER, "exp/final.pt", "data", "ark,scp:out.ark,out.scp"], cwd=folder)
    return folder


def read_archive(path):
    with path.open("rb") as stream:
        return dict(read_matrices(stream, str(path)))


def test_kaldi_and_chainlab_decode_give_the_same_error_rate(trained, shared):
    script = """set -eo pipefail
    compile-graph --read-disambig-syms="$1"/lang/phones/disambig.int --self-loop-scale=1 \
        "$1"/{tree,0.trans_mdl} "$1"/lang/{L_disambig,G}.fst HCLG.fst
    latgen-faster-mapped --acoustic-scale=1 --lattice-beam=1 "$1"/0.trans_mdl HCLG.fst \
        scp:out.scp ark:/dev/null ark,t:- |
        awk 'NR == FNR { word[$2] = $1; next } { for (i = 2; i <= NF; i++) $i = word[$i] } 1' \
            "$1"/lang/words.txt - |
        compute-wer ark:data/text ark:-
    """
    report = succeed(["bash", "-c", script, "-", shared / "reference/an4"], cwd=trained)
    # So little speech gives about 70%; egs/an4/RESULTS.md has the figure for all of it.
    assert float(report.split()[1]) < 82

    (trained / "graph").mkdir()
    (trained / "HCLG.fst").rename(trained / "graph/HCLG.fst")
    shutil.copy(shared / "reference/an4/lang/words.txt", trained / "graph")
    decode = [CHAINLAB, "decode", "exp/final.pt", "graph", "data", "--trust-code"]
    printed = succeed([*decode, "--set", "decode.lattice_beam=1"], cwd=trained)
    at_scale_one = (trained / "exp/decode_data/wer_10_0.0").read_text()
    assert float(at_scale_one.split()[1]) == pytest.approx(float(report.split()[1]), abs=0.5)
    assert float(printed.split()[1]) <= float(at_scale_one.split()[1])
    best = ("lattice-best-path", "--acoustic-scale=0.1", "ark:gunzip -c lat.1.gz |", "ark,t:-")
    paths = succeed(best, cwd=trained / "exp/decode_data").splitlines()
    assert len(paths) == len((trained / "data/text").read_text().splitlines())
    assert "exists; give --force" in run(decode, cwd=trained).stderr


def test_the_transition_model_and_the_tree_are_kept_for_an_export(trained, shared):
    for name in ("0.trans_mdl", "tree"):
        assert filecmp.cmp(trained / "exp" / name, shared / "reference/an4" / name, shallow=False)


def test_inference_repeats_the_egs_cmvn_and_can_compress(trained):
    """Speaker means are removed, so an offset on all features must change nothing."""
    (trained / "offset").mkdir()
    (trained / "offset/utt2spk").write_text((trained / "data/utt2spk").read_text())
    np.savetxt(
        trained / "offset.mat",
        np.c_[np.eye(40), np.full(40, 30)],
        header="[",
        footer="]",
        comments="",
    )
    tables = ("scp:data/feats.scp", "ark,scp:offset/feats.ark,offset/feats.scp")
    succeed(["transform-feats", "offset.mat", *tables], cwd=trained)

    succeed(
        [*INFER, "--compress", "exp/final.pt", "offset", "ark:small.ark"],
        cwd=trained,
    )

    plain, small = read_archive(trained / "out.ark"), read_archive(trained / "small.ark")
    assert plain.keys() == small.keys()
    assert max(np.abs(plain[key] - small[key]).mean() for key in plain) < 0.05
    assert (trained / "small.ark").stat().st_size < (trained / "out.ark").stat().st_size / 3


def test_features_of_the_wrong_kind_are_refused(trained):
    step(trained, "make_mfcc", "gmm", "corpus/dev", "narrow")
    result = run([*INFER, "exp", "narrow", "ark:/dev/null"], cwd=trained)
    assert result.returncode == 1 and "dimension 13, but the model takes 40" in result.stderr
