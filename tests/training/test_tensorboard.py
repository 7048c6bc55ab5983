import io
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chainlab.training.event_files import read_scalars
from chainlab.training.media import Audio, Image
from chainlab.training.tensorboard import TensorBoardLog
from jobs.processes import run

# Written by release 0.1.0: x is 1 at steps 0 to 4.
RELEASED = Path(__file__).with_name("events.out.tfevents.000001")
ON_A_FULL_DISK = """
import resource, sys
from pathlib import Path
from chainlab.training.tensorboard import TensorBoardLog
for room in (0, 2000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    log = TensorBoardLog(Path(sys.argv[1], str(room)), 0)
    for step in range(5000):
        log.add(step, {"x": 1})
    log.flush()
    log.close()
"""


def log_steps(folder, first, value):
    log = TensorBoardLog(folder, first)
    for step in range(first, 5):
        log.add(step, {"y": 0, "x": value})
    log.close()


def test_a_resume_hides_repeated_steps_whatever_the_clocks_say(tmp_path, monkeypatch):
    shutil.copy(RELEASED, tmp_path)
    for step, clock in ((1, 3e9), (2, 2e9), (4, 1e9)):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda clock=clock: clock)
            log_steps(tmp_path, step, value=10 * step)

    expected = [(0, 1), (1, 10), (2, 20), (3, 20), (4, 40)]
    assert read_scalars(tmp_path, ["x"]) == {"x": expected}
    shown = EventAccumulator(str(tmp_path)).Reload().Scalars("x")
    assert [(event.step, event.value) for event in shown] == expected


def test_a_torn_record_ends_only_its_own_file(tmp_path):
    log_steps(tmp_path, 0, value=1)
    (first,) = tmp_path.iterdir()
    first.write_bytes(first.read_bytes()[:-9])
    assert read_scalars(tmp_path, ["x"]) == {"x": [(0, 1), (1, 1), (2, 1), (3, 1)]}
    log_steps(tmp_path, 4, value=2)
    assert read_scalars(tmp_path, ["x"])["x"][3:] == [(3, 1), (4, 2)]


@pytest.mark.slow
def test_a_full_disk_gives_one_warning(tmp_path):
    result = run([sys.executable, "-c", ON_A_FULL_DISK, tmp_path])
    warnings = [line.partition(" at step")[0] for line in result.stderr.splitlines()]
    assert (result.returncode, warnings) == (0, 2 * ["warning: TensorBoard's file ends"])
    assert read_scalars(tmp_path / "2000", ["x"])["x"][:2] == [(0, 1), (1, 1)]


def test_text_images_and_audio(tmp_path, capsys):
    log = TensorBoardLog(tmp_path, 0)
    bright_first_row = Image(np.array([[9.0, 9, 9], [-5, -5, -5]]))
    too_loud = Audio(np.array([0.5, -2.0]), 8000)
    log.add(0, {"text": "<b>\n*a*", "image": bright_first_row, "audio": too_loud})
    log.close()

    shown = EventAccumulator(str(tmp_path)).Reload()
    assert shown.Tensors("text/text_summary")[0].tensor_proto.string_val == [b"    <b>\n    *a*"]
    top, bottom = imread(io.BytesIO(shown.Images("image")[0].encoded_image_string))[..., 0]
    assert top.max() < 0.1 and bottom.min() > 0.9
    samples, rate = soundfile.read(io.BytesIO(shown.Audio("audio")[0].encoded_audio_string))
    assert (samples.round(3).tolist(), rate) == ([0.5, -1], 8000)
    assert not capsys.readouterr().out
