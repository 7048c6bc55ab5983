"""Errors that the user can mend. Commands print them as a message, with no traceback."""

from os import PathLike


class ChainlabError(Exception):
    """Says what is wrong and what to do about it."""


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
