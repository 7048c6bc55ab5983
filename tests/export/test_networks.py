"""Exported networks give PyTorch's output, on real features."""

import io
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from chainlab.config.loading import load_config
from chainlab.files.text import write_lines
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.pipes import run_kaldi
from chainlab.models.registry import NetworkSpec
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features
from chainlab.training.checkpoint import load_checkpoint, save_checkpoint
from prerequisites import ROOT
from tiny import TINY_SETTINGS

OWN = f"model.network={Path(__file__).with_name('networks.py')}:"


def matrices(*command, cwd=None):
    return dict(read_matrices(io.BytesIO(run_kaldi(command, cwd=cwd)), "output"))


@pytest.fixture
def prepare(tiny_run, tmp_path):
    """Writes an untrained network, and gives the dev set with PyTorch's output for it."""
    shutil.copy(tiny_run / "exp/chain/0.trans_mdl", tmp_path)
    shutil.copy(tiny_run / "data/dev_hires/feats.scp", tmp_path)
    task = load_checkpoint(tiny_run / "exp/chain/final.pt")["task"]
    frames = matrices("copy-feats", "scp:feats.scp", "ark:-", cwd=tmp_path)

    def prepare(ivector_dim, *settings, recipe=None):
        torch.manual_seed(0)
        config = load_config([ROOT / f"egs/{recipe}/config.yaml"] if recipe else [], settings)
        spec = NetworkSpec.from_config(config.model, 40, ivector_dim, task["network"]["num_pdfs"])
        network = spec.build()
        for parameter in network.parameters():
            parameter.data += 0.02 * torch.randn_like(parameter)
        for module in network.modules():
            module.momentum = 1  # batch norm takes its statistics from this one pass
        sample = torch.from_numpy(np.concatenate(list(frames.values()))[:600]).view(4, 150, 40)
        network(sample, *[torch.randn(4, ivector_dim)][:ivector_dim])
        content = {"state_dict": network.state_dict(), "task": task | {"network": asdict(spec)}}
        save_checkpoint(tmp_path / "network.pt", content)
        utterances = [
            Features(key, rows, torch.randn(1, ivector_dim).numpy() if ivector_dim else None)
            for key, rows in frames.items()
        ]
        model = AcousticModel(tmp_path, torch.device("cpu"), trust_code=True)
        return utterances, dict(model.compute(utterances))

    return prepare


@pytest.mark.parametrize(
    ("ivector_dim", "settings", "recipe"),
    [
        *((dim, (), "an4") for dim in (0, 30)),
        *((0, (), recipe) for recipe in ("prompts", "aishell")),
        (100, (), "mini_librispeech"),
        (8, ("model={kernel_sizes: [2, 4, 5], subsampling_factors: [1, 1, 3], input: lda}",), None),
        (8, (OWN + "Residual",), None),
    ],
)
@pytest.mark.slow
def test_nnet3_compute_agrees(chainlab, prepare, tmp_path, ivector_dim, settings, recipe):
    utterances, expected = prepare(ivector_dim, *settings, recipe=recipe)

    chainlab("export", "--format=kaldi", "--trust-code", tmp_path / "network.pt", tmp_path / "out")

    options = ["--use-gpu=no", "--frame-subsampling-factor=3"]
    if ivector_dim:
        lines = (f"{u.key} [ {' '.join(map(str, u.ivectors[0]))} ]" for u in utterances)
        write_lines(tmp_path / "ivectors", lines)
        options.append("--ivectors=ark:ivectors")
    tables = ("out/final.mdl", "scp:feats.scp", "ark:-")
    outputs = matrices("nnet3-compute", *options, *tables, cwd=tmp_path)
    for key, rows in expected.items():
        assert rows.std() > 0.05
        np.testing.assert_allclose(outputs[key], rows, atol=1e-3)


@pytest.mark.parametrize(
    ("ivector_dim", "settings", "recipe"),
    [
        (0, ["model={kernel_sizes: [3], subsampling_factors: [3]}"], "prompts"),
        (30, [], "an4"),
        (8, ["model={network: conformer, conformer: {layers: 1}}"], None),
    ],
)
@pytest.mark.slow
def test_onnxruntime_agrees_at_any_size(chainlab, prepare, tmp_path, ivector_dim, settings, recipe):
    utterances, expected = prepare(ivector_dim, *settings, recipe=recipe)

    chainlab("export", "--format=onnx", tmp_path / "network.pt", tmp_path / "out.onnx")

    session = onnxruntime.InferenceSession(tmp_path / "out.onnx")
    for copies, utterance in enumerate(utterances, 1):
        feed = {"features": np.stack([utterance.frames] * copies)}
        if ivector_dim:
            feed["ivectors"] = np.repeat(utterance.ivectors, copies, axis=0)
        (output,) = session.run(["output"], feed)
        np.testing.assert_allclose(output[-1], expected[utterance.key], atol=1e-3)


def test_a_network_too_large_for_one_file_has_its_weights_beside_it(
    chainlab, prepare, tmp_path, monkeypatch
):
    (utterance, *_), expected = prepare(0, *TINY_SETTINGS)
    monkeypatch.setattr("chainlab.export.onnx._MAX_BYTES_IN_ONE_FILE", 1000)
    export = ("export", "--format=onnx", tmp_path / "network.pt")

    chainlab(*export, tmp_path / "out/large.onnx")

    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert sorted(path.name for path in moved.iterdir()) == ["large.onnx", "large.weights"]
    session = onnxruntime.InferenceSession(moved / "large.onnx")
    (output,) = session.run(["output"], {"features": utterance.frames[None]})
    np.testing.assert_allclose(output[0], expected[utterance.key], atol=1e-3)

    (own := tmp_path / "other.weights").write_text("the user's")
    assert "other.weights" in chainlab(*export, tmp_path / "other.onnx", status=1).err
    assert own.read_text() == "the user's"


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (OWN + "Recurrent", "no lstm, which the layer memory (LSTM) needs"),
        (OWN + "Padded", "padding in time, which the layer blocks.1 (Conv1d) needs"),
        (OWN + "Averaging", "no mean, which the forward method (Averaging) needs"),
        (OWN + "Branching", "nnet3-compute differs by"),
        ("model.network=conformer", "(LayerNorm) needs. Try --format onnx"),
    ],
)
@pytest.mark.slow
def test_what_nnet3_cannot_express_is_refused(chainlab, prepare, tmp_path, network, message):
    prepare(8, network)
    before = set(tmp_path.iterdir())
    command = ("export", "--format=kaldi", tmp_path / "network.pt", tmp_path / "out")
    assert message in chainlab(*command, "--trust-code", status=1).err
    assert set(tmp_path.iterdir()) == before
