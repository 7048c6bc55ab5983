"""The progress of long work, on a terminal and in a log."""

import os
import pty
import re
import sys
import termios
import time
from contextlib import redirect_stderr, redirect_stdout, suppress

import numpy as np
import pytest
import soundfile

from chainlab.audio.source import AudioSource
from chainlab.cli import progress as module
from chainlab.cli.progress import Progress, showing_progress
from chainlab.transcripts.recordings import Recording

RATE = 8000


@pytest.fixture
def talk(tmp_path):
    soundfile.write(tmp_path / "talk.flac", np.zeros(90 * RATE), RATE)
    return Recording("talk", AudioSource.of_file(tmp_path / "talk.flac"))


@pytest.fixture
def impatient(monkeypatch):
    for name in ("_TERMINAL_DELAY", "_REDRAW_SECONDS", "_LOG_SECONDS", "_SETTLING_SECONDS"):
        monkeypatch.setattr(module, name, 0.001)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_it_counts_the_audio_that_was_read(talk):
    segment = Recording("segment", talk.source, 10, 20)
    progress = Progress([segment, talk])
    assert re.fullmatch(r"recording 1 of 2, \d:\d\d elapsed", str(progress))
    lengths = [sum(map(len, audio(RATE))) for audio in progress.audio()]
    assert lengths == [10 * RATE, 90 * RATE]
    assert re.match(r"recording 2 of 2, read 1:30 of 1:30 \(100%\)", str(progress))


def test_a_pipe_is_not_read_for_its_length(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert str(Progress([Recording("a", AudioSource(str(tmp_path / "pipe")))])).startswith(
        "read 0:00,"
    )


def test_short_work_shows_nothing(talk, capsys):
    with showing_progress("work", [talk]) as progress:
        print(sum(map(len, progress.blocks(talk, RATE))))
    assert capsys.readouterr() == (f"{90 * RATE}\n", "")


def test_a_log_gets_whole_lines(talk, impatient, tmp_path, capsys):
    log = tmp_path / "log"
    with log.open("w") as stream, redirect_stderr(stream), showing_progress("work", [talk]):
        wait_until(lambda: log.read_bytes().count(b"\n") > 1)
    line = rb"work: read 0:00 of 1:30 \(0%\), \d:\d\d elapsed\n"
    assert re.fullmatch(b"(%s)+" % line, log.read_bytes()) and not capsys.readouterr().out


def test_a_terminal_is_left_with_only_what_was_printed(talk, impatient):
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 30))
    os.set_blocking(screen, False)
    received = bytearray()

    def is_drawn():
        with suppress(BlockingIOError):
            received.extend(os.read(screen, 2**16))
        return b"work: read" in received.rpartition(b"\n")[2]

    with os.fdopen(device, "w", buffering=1) as out, redirect_stdout(out), redirect_stderr(out):
        with showing_progress("work", [talk]):
            wait_until(is_drawn)
            print("one", end="", flush=True)
            time.sleep(0.02)
            print(" result")
            print("a warning", file=sys.stderr)
            wait_until(lambda: is_drawn() and b"warning" in received)
        print("end")
        wait_until(lambda: not is_drawn() and received.endswith(b"end\r\n"))
    os.close(screen)

    rows = []
    for row in received.decode().split("\n"):
        visible = ""
        for written in row.split("\r"):
            visible = written + visible[len(written) :]
        assert len(visible) < 30
        rows.append(visible.rstrip())
    assert rows == ["one result", "a warning", "end", ""]
