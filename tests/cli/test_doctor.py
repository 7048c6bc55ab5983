import os
import subprocess

import pytest
import torch

from chainlab.doctor import cuda_paths, encoder, examples
from chainlab.errors import ChainlabError
from chainlab.lfmmi.cpu.backend import NumbaBackend
from chainlab.training import muon
from chainlab.training.muon import orthogonalise
from prerequisites import ROOT


def fake_driver(folder, cards):
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '{cards}'\n")
    (folder / "nvidia-smi").chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


@pytest.mark.slow
def test_a_sound_machine_passes_and_is_timed_without_kaldi(chainlab, monkeypatch, tmp_path):
    monkeypatch.setattr(examples, "PRODUCTION", examples.SMALL)
    monkeypatch.setattr(encoder, "_LAYERS", 1)
    monkeypatch.setenv("KALDI_ROOT", str(tmp_path))
    said = " ".join(chainlab("doctor", "--benchmark").out.split())
    assert "ok loss on cpu the numba back end agrees" in said
    for timed in ("loss, numba, 128 × 50", "loss, torch, 32", "step, muon, 32", "Whisper base's"):
        assert f"ok cpu {timed}" in said


@pytest.mark.slow
def test_the_checks_of_a_gpu_pass_on_the_cpu_and_see_a_wrong_update(monkeypatch):
    cpu = torch.device("cpu")
    assert cuda_paths.ctc(cpu) == cuda_paths.enhancer(cpu) == "within 0.00% of the CPU's"
    monkeypatch.setattr(encoder, "_LAYERS", 1)
    assert "within" in cuda_paths.encoder(cpu, "torch") + cuda_paths.encoder(cpu, "onnxruntime")
    for choices in cuda_paths._TRAININGS:
        assert "within" in cuda_paths.training(cpu, *choices)

    def only_in_float32(matrices):
        return orthogonalise(matrices) * (not torch.is_autocast_enabled("cpu"))

    monkeypatch.setattr(muon, "orthogonalise", only_in_float32)
    with pytest.raises(ChainlabError, match="differs from the CPU's"):
        cuda_paths.training(cpu, "tdnnf", "muon", "bf16")


@pytest.mark.slow
def test_each_failure_has_its_cure(chainlab, kaldi, tmp_path, monkeypatch):
    evaluate = NumbaBackend.evaluate

    def too_steep(*arguments):
        found = evaluate(*arguments)
        return found._replace(gradient=1.02 * found.gradient)

    monkeypatch.setattr(NumbaBackend, "evaluate", too_steep)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setenv("PATH", fake_driver(tmp_path, "Tesla V100, 580.1"))
    (tmp_path / "squeue").write_text("#!/bin/sh\necho no controller >&2; exit 1\n")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("CHAINLAB_CMD", "chainlab dispatch --scheduler=slurm")
    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "squeue/cache"))

    said = chainlab("doctor", status=1).out

    assert "out by 2.0%" in said and "set loss.backend=torch" in said
    assert "cannot use Tesla V100, 580.1; run" in said and "no controller" in said
    assert "set CHAINLAB_CACHE" in said


@pytest.mark.parametrize(
    ("cards", "chosen", "expected"),
    [
        ("", "", "cpu"),
        ("580.65.06, 7.0\\n", "", "cu126"),
        ("570.124.06, 9.0\\n", "", "cu126"),
        ("580.65.06, 9.0\\n580.65.06, 6.1\\n", "", "cu126"),
        ("580.65.06, 12.0\\n", "", "cu130"),
        ("570.124.06, 10.0\\n", "", "a Blackwell card needs"),
        ("", "cu130", "cu130"),
        ("", "cuda", "use auto, cpu"),
    ],
)
def test_the_build_of_torch_suits_the_driver_and_the_cards(tmp_path, cards, chosen, expected):
    env = {"PATH": fake_driver(tmp_path, cards), "CHAINLAB_TORCH": chosen}
    found = subprocess.run(ROOT / "local/torch_build.sh", env=env, capture_output=True, text=True)
    is_refused = " " in expected
    assert found.returncode == is_refused
    assert expected in found.stderr if is_refused else found.stdout == f"{expected}\n"
