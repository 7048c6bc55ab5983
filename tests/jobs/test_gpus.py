"""Which GPU each job of an encoder takes, with a made-up driver."""

import os
from unittest.mock import Mock

import pytest
import torch

from chainlab.config.loading import load_config
from chainlab.steps.lib import gpus


@pytest.fixture(autouse=True)
def two_gpus(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a; echo GPU-b\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path)})
    monkeypatch.setattr(gpus, "is_built_for_gpus", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *_, device: torch.zeros(1))


@pytest.fixture(params=["torch", "onnxruntime"])
def runtime(request):
    return request.param


@pytest.mark.parametrize(("visible", "job", "taken"), [(None, 2, "GPU-b"), ("5", 7, "5")])
def test_a_job_sees_only_its_own_gpu(visible, job, taken, runtime):
    os.environ.update({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    assert gpus.take_gpu(job, runtime) and os.environ["CUDA_VISIBLE_DEVICES"] == taken


def test_there_is_a_job_for_each_gpu_unless_they_are_hidden_or_a_scheduler_has_them(runtime):
    assert gpus.count_jobs(8, "chainlab dispatch", runtime) == 2
    assert gpus.count_jobs(8, "chainlab dispatch --scheduler=sge", runtime) == 8
    assert gpus.count_jobs(8, "queue.pl --gpu 1", runtime) == 8
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    assert gpus.count_jobs(8, "run.pl", runtime) == 8 and not gpus.take_gpu(1, runtime)


def test_a_gpu_that_cannot_be_used_is_pointed_out(monkeypatch, capsys, runtime):
    monkeypatch.setattr(gpus, "is_built_for_gpus", lambda: False)
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("no kernel image")))
    assert gpus.count_jobs(8, "run.pl", runtime) == 8 and not gpus.take_gpu(1, runtime)
    cure = {"torch": "CHAINLAB_TORCH=auto", "onnxruntime": "install 'onnxruntime-gpu"}[runtime]
    assert cure in capsys.readouterr().err


@pytest.mark.parametrize(
    ("dispatcher", "settings", "device"),
    [
        ("chainlab dispatch", [], "auto"),
        ("chainlab dispatch", ["train.device=cpu"], "cpu"),
        ("chainlab dispatch --scheduler sge", [], "cpu"),
        ("queue.pl --gpu 0", [], "cpu"),
        ("chainlab dispatch --scheduler=slurm --gpu=1", [], "auto"),
    ],
)
def test_stage_2_takes_no_gpu_that_it_was_not_given(dispatcher, settings, device):
    assert gpus.encoder_device(dispatcher, load_config([], settings)) == device
