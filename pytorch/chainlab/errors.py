"""Errors that the user can mend. Commands print them as a message, with no traceback."""

import atexit
import gc
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from os import PathLike

_TORCH_FOR_CPU = "https://download.pytorch.org/whl/cpu"


class ChainlabError(Exception):
    """Says what is wrong and what to do about it."""

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickle without `__init__`, which in a subclass may not take the finished message."""
        return Exception.__new__, (type(self), *self.args), vars(self)


class InputError(ChainlabError):
    """A fault in a file, placed by line (text) or byte offset (binary) where that is known."""

    def __init__(
        self,
        path: str | PathLike[str],
        problem: str,
        *,
        line: int | None = None,
        offset: int | None = None,
    ) -> None:
        place = str(path)
        if line is not None:
            place += f":{line}"
        if offset is not None:
            place += f", byte {offset}"
        super().__init__(f"{place}: {problem}")


class AudioError(ChainlabError):
    """Audio that cannot be read."""


def note_or_raise(error: ChainlabError, faults: list[str] | None) -> None:
    """For a fault that a caller may choose to skip and count."""
    if faults is None:
        raise error
    faults.append(str(error))


class MissingExtra(ChainlabError, ImportError):
    """Libraries that the base package lacks."""


def require_extra(extra: str, *modules: str, needer: str = "this") -> None:
    """Unless `modules` are installed, raise an error with the line that installs them."""
    if not (lacking := [module for module in modules if not find_spec(module)]):
        return
    python = shlex.quote(sys.executable)
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install -p {python}"
    # The installer takes the extra's list from the chainlab that is here, and not from an index.
    message = f"{needer} needs {', '.join(lacking)}; run:\n  {install} 'chainlab[{extra}]'"
    if extra != "serve" and not find_spec("torch"):
        message += (
            "\nThat fetches torch for CUDA, which takes several GB. If you have no GPU, first run:"
            f"\n  {install} torch --index-url {_TORCH_FOR_CPU}"
        )
    raise MissingExtra(message)


def require_training(needer: str) -> None:
    """For whatever enters the training half of the package."""
    require_extra("train", "torch", "onnxscript", needer=needer)


def exit_status(command: Callable[[Sequence[str]], int], arguments: Sequence[str]) -> int:
    """Run `command`, turning the errors that a user can mend into a message and a status."""
    atexit.register(_skip_last_collections)
    try:
        return command(arguments)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (ChainlabError, OSError) as error:
        print(f"chainlab: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _skip_last_collections() -> None:
    """With torch loaded they take a second. But Triton reports what they would free as leaks."""
    if "triton" not in sys.modules:
        gc.freeze()
