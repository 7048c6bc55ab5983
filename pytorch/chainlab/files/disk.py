"""Tells a full disk from other failures, and names it."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chainlab.errors import ChainlabError

_TRIAL_BYTES = 2**20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def check_room(folder: Path) -> None:
    """Raise if the disk of `folder`, or that of temporary files, is full.

    It is for after a failure, since Kaldi's programs abort on a full disk without saying why.
    """
    for place in (folder, Path(os.environ.get("TMPDIR", "/tmp"))):
        try:
            with tempfile.TemporaryFile(dir=place) as trial:
                trial.write(os.urandom(_TRIAL_BYTES))
                trial.flush()
                os.fsync(trial.fileno())
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise _full_disk(place, error) from None


@contextmanager
def explaining_full_disk(folder: Path) -> Iterator[None]:
    """If the block, which writes in `folder`, fails for lack of room, say where and what to do."""
    try:
        yield
    except (OSError, ChainlabError) as error:
        check_room(folder)
        # The disk has room again if the file that filled it was removed on the way here.
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise _full_disk(Path(error.filename or folder), error) from None
        raise


def _full_disk(path: Path, error: OSError) -> ChainlabError:
    problem = f"the disk that holds {path.resolve()} is full ({error.strerror})"
    return ChainlabError(f"{problem}; make room, and run again")
