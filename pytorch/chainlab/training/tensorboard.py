"""Logs to TensorBoard through torch's SummaryWriter, for as long as the disk takes it."""

import logging
import textwrap
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from chainlab.training.event_files import number_event_files
from chainlab.training.media import Audio, Image, Media

_QUEUED_EVENTS = 1000  # the writer opens its file for each, and a step must not wait for NFS

log = logging.getLogger(__name__)


class TensorBoardLog:
    """What earlier runs logged from `first_step` on is hidden, as those steps are run again.

    A failed write ends the log with a warning, as nothing after a torn record could be read.
    """

    def __init__(self, folder: Path, first_step: int) -> None:
        self._step = first_step
        self._writer: SummaryWriter | None = None
        self._thread_hook, threading.excepthook = threading.excepthook, self._on_thread_error
        with self._ending_on_error():
            number_event_files(folder)
            self._writer = SummaryWriter(folder, purge_step=first_step, max_queue=_QUEUED_EVENTS)

    def add(self, step: int, values: Mapping[str, float | Media]) -> None:
        self._step = step
        if self._writer:
            with self._ending_on_error():
                for tag, value in values.items():
                    _add(self._writer, tag, value, step)

    def flush(self) -> None:
        if self._writer:
            with self._ending_on_error():
                self._writer.flush()

    def close(self) -> None:
        if self._writer:
            with suppress(OSError):
                self._writer.close()
        threading.excepthook = self._thread_hook

    @contextmanager
    def _ending_on_error(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError) as error:  # TensorBoard takes only paths in UTF-8
            log.warning("warning: TensorBoard's file ends at step %d (%s)", self._step, error)
            self._writer = None

    def _on_thread_error(self, raised: threading.ExceptHookArgs) -> None:
        """The writer's thread needs no traceback, since our next call raises its error again."""
        if not type(raised.thread).__module__.startswith("tensorboard."):
            self._thread_hook(raised)


def _add(writer: SummaryWriter, tag: str, value: float | Media, step: int) -> None:
    match value:
        case str():
            # TensorBoard reads text as Markdown, which leaves an indented block as it is.
            writer.add_text(tag, textwrap.indent(value, " " * 4), step)
        case Image(values):
            from matplotlib.cm import ScalarMappable  # only some tasks wait for it

            colours = ScalarMappable(cmap="magma").to_rgba(values[::-1], bytes=True)
            writer.add_image(tag, colours, step, dataformats="HWC")
        case Audio(samples, rate):
            writer.add_audio(tag, samples.clip(-1, 1), step, rate)
        case _:
            writer.add_scalar(tag, value, step)
