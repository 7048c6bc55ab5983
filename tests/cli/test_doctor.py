import os
import subprocess

import pytest

from chainlab.doctor import devices
from chainlab.lfmmi.cpu.backend import NumbaBackend
from prerequisites import ROOT


def fake_driver(folder, cards):
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '{cards}'\n")
    (folder / "nvidia-smi").chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


@pytest.mark.slow
def test_a_sound_machine_passes_and_is_timed(chainlab, kaldi, monkeypatch):
    monkeypatch.setattr(devices, "_PRODUCTION", devices._SMALL)
    said = chainlab("doctor", "--benchmark").out
    assert "ok      loss on cpu     the numba back end agrees" in said
    assert "cpu     numba    128 × 50 frames" in said and "cpu     torch     32" in said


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
