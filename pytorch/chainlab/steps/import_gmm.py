"""Checks that the user's GMM is one, since Kaldi would only say which token it expected."""

import mmap
from pathlib import Path

from chainlab.errors import InputError

_END_OF_TRANSITIONS = b"</TransitionModel>"
_START_OF_GMM = b"<DIMENSION>"
_CURE = "as gmm.dir, name the directory of a GMM, such as exp/tri3"


def check(source: Path) -> None:
    """Fail if the directory `source` holds something else than a GMM."""
    model = source / "final.mdl"
    if not model.is_file():
        if any((source / name).exists() for name in ("0.trans_mdl", "am/final.mdl")):
            raise InputError(source, f"holds a chain model; {_CURE}")
        return  # the step says what is missing
    following = _after_transitions(model)
    if following.startswith(b"<Nnet"):
        raise InputError(model, f"is a neural network, such as a chain model; {_CURE}")
    if not following.startswith(_START_OF_GMM):
        raise InputError(model, f"is damaged, or is no GMM; {_CURE}")


def _after_transitions(model: Path) -> bytes:
    if not model.stat().st_size:
        return b""
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(_END_OF_TRANSITIONS)
        return b"" if start < 0 else content[start : start + 64][len(_END_OF_TRANSITIONS) :].strip()
