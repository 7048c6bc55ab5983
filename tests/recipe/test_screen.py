import time

from chainlab.files.experiments import Experiment
from chainlab.recipe import screen
from chainlab.steps.lib.events import MARK
from chainlab.training.progress import Progress, write_progress


def test_a_log_says_how_far_a_long_stage_is(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(screen, "_LOG_EVERY_SECONDS", 0.01)
    write_progress(tmp_path, Progress(1, 4, "epoch 2"))
    printed, deadline = "", time.monotonic() + 60

    with screen.Screen(tmp_path, Experiment()) as shown:
        shown.take(f"{MARK}stage 6 Training")
        shown.take(f"{MARK}watch .")
        while "epoch" not in printed and time.monotonic() < deadline:
            time.sleep(0.01)
            printed += capsys.readouterr().out

    assert "into stage 6: epoch 2 (25%)" in printed
