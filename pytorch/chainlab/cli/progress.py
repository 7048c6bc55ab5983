"""Shows how far a command has come through its recordings, on the standard error.

A terminal gets one line, which is redrawn and finally erased. A log gets a line now and then.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TextIO, cast

if TYPE_CHECKING:
    from chainlab.audio.distortion import Signal
    from chainlab.transcripts.recordings import Recording

_TERMINAL_DELAY, _REDRAW_SECONDS, _LOG_SECONDS = 2.0, 0.25, 60.0
_SETTLING_SECONDS = 0.1
"""Output may reach the terminal through another program, such as `tee`, and so a little late."""
_DEFAULT_COLUMNS = 80
_LONG_SECONDS = 60


class Progress:
    """Counts the audio as it is read, which is never more than a few batches ahead of the work."""

    def __init__(self, recordings: Sequence["Recording"]) -> None:
        self._recordings = recordings
        self._numbers = {recording: number for number, recording in enumerate(recordings)}
        self._seconds_read = [0.0] * len(recordings)
        self._open, self._latest = set[int](), 0
        self._duration = cache(lambda number: recordings[number].expected_duration())
        self._began = time.monotonic()

    def blocks(self, recording: "Recording", sample_rate: int) -> Iterator["Signal"]:
        """As `recording.blocks`. Several threads may read a recording each."""
        number = self._latest = self._numbers[recording]
        self._open.add(number)
        try:
            for block in recording.blocks(sample_rate):
                self._seconds_read[number] += len(block) / sample_rate
                yield block
        finally:
            self._open.discard(number)

    def audio(self) -> list[Callable[[int], Iterator["Signal"]]]:
        """For each recording, a function from a sample rate to its blocks."""
        return [partial(self.blocks, recording) for recording in self._recordings]

    def __str__(self) -> str:
        """As in `recording 2 of 5, read 12:30 of 58:00 (21%), 0:42 elapsed`."""
        number, count = min(self._open.copy(), default=self._latest), len(self._recordings)
        read, duration = self._seconds_read[number], self._duration(number)
        parts = [f"recording {number + 1} of {count}"] if count > 1 else []
        if count == 1 or max(read, duration) >= _LONG_SECONDS:
            is_credible = duration and read < duration + 1  # a header may be wrong
            share = f" of {_clock(duration)} ({min(1, read / duration):.0%})" if is_credible else ""
            parts.append(f"read {_clock(read)}{share}")
        return ", ".join([*parts, f"{_clock(time.monotonic() - self._began)} elapsed"])


@contextmanager
def showing_progress(command: str, recordings: Sequence["Recording"]) -> Iterator[Progress]:
    """Work that ends soon shows nothing. Whatever is printed meanwhile stays whole."""
    progress = Progress(recordings)
    if not (sys.stdout and sys.stderr):  # the shell has closed one
        yield progress
        return
    line, finished = _StatusLine(sys.stderr), threading.Event()

    def keep_showing() -> None:
        wait = _TERMINAL_DELAY if line.is_on_terminal else _LOG_SECONDS
        with suppress(OSError):  # the work goes on if nobody is there to watch
            while not finished.wait(wait):
                line.show(f"{command}: {progress}")
                wait = _REDRAW_SECONDS if line.is_on_terminal else _LOG_SECONDS

    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(cast(TextIO, _SharedStream(sys.stdout, line))))
        stack.enter_context(redirect_stderr(cast(TextIO, _SharedStream(sys.stderr, line))))
        (thread := threading.Thread(target=keep_showing, name="progress", daemon=True)).start()
        try:
            yield progress
        finally:
            finished.set()
            thread.join()
            line.erase()


class _StatusLine:
    """A line that gives way to all other output."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.is_on_terminal = stream, stream.isatty()
        self._lock = threading.RLock()
        self._drawn, self._is_mid_line, self._settled_at = 0, False, 0.0

    def show(self, text: str) -> None:
        with self._lock:
            if self._is_mid_line:
                return
            if not self.is_on_terminal:
                print(text, file=self._stream, flush=True)
            elif time.monotonic() >= self._settled_at:
                # A line that wrapped could not be erased.
                room = (os.get_terminal_size(self._stream.fileno()).columns or _DEFAULT_COLUMNS) - 1
                text = text.ljust(self._drawn)[:room]
                print(f"\r{text}", end="", file=self._stream, flush=True)
                self._drawn = len(text)

    def erase(self) -> None:
        with self._lock, suppress(OSError):
            if drawn := self._drawn:
                self._drawn = 0
                print(f"\r{' ' * drawn}\r", end="", file=self._stream, flush=True)

    def write_to(self, stream: TextIO, text: str) -> int:
        """Write other output, in place of the line."""
        with self._lock:
            self.erase()
            self._is_mid_line = not text.endswith("\n") if text else self._is_mid_line
            self._settled_at = time.monotonic() + _SETTLING_SECONDS
            return stream.write(text)


class _SharedStream:
    """Stands in for a standard stream while a status line may be on the screen."""

    def __init__(self, stream: TextIO, line: _StatusLine) -> None:
        self._stream, self.write = stream, partial(line.write_to, stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )
