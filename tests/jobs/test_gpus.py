"""Which GPU each job of an encoder takes, with a made-up driver."""

import os

import pytest

from chainlab.steps.lib import gpus


@pytest.fixture(autouse=True)
def two_gpus(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a; echo GPU-b\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path)})
    monkeypatch.setattr(gpus, "is_built_for_gpus", lambda: True)


@pytest.mark.parametrize(("visible", "job", "taken"), [(None, 2, "GPU-b"), ("5", 7, "5")])
def test_a_job_sees_only_its_own_gpu(visible, job, taken):
    os.environ.update({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    assert gpus.take_gpu(job) and os.environ["CUDA_VISIBLE_DEVICES"] == taken


def test_there_is_a_job_for_each_gpu_unless_they_are_hidden_or_a_scheduler_has_them():
    assert gpus.count_jobs(8, "chainlab dispatch") == 2
    assert gpus.count_jobs(8, "chainlab dispatch --scheduler=sge") == 8
    assert gpus.count_jobs(8, "queue.pl --gpu 1") == 8
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    assert gpus.count_jobs(8, "run.pl") == 8 and not gpus.take_gpu(1)


def test_a_gpu_that_onnxruntime_cannot_use_is_pointed_out(monkeypatch, capsys):
    monkeypatch.setattr(gpus, "is_built_for_gpus", lambda: False)
    assert gpus.count_jobs(8, "run.pl") == 8 and not gpus.take_gpu(1)
    assert "install 'onnxruntime-gpu" in capsys.readouterr().err
