"""Kaldi chain (LF-MMI) speech recognisers, trained with PyTorch.

`__all__` is the whole public interface; every other name is internal.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chainlab.data.egs.stream import read_egs
    from chainlab.errors import ChainlabError
    from chainlab.lfmmi.graph import DenominatorGraph
    from chainlab.lfmmi.loss import ChainLoss
    from chainlab.recognition.recognizer import Recognizer

__all__ = ["ChainLoss", "ChainlabError", "DenominatorGraph", "Recognizer", "read_egs"]

# Imported on first use, so that a program loads only the libraries that it needs.
_HOMES = {
    "ChainLoss": "chainlab.lfmmi.loss",
    "ChainlabError": "chainlab.errors",
    "DenominatorGraph": "chainlab.lfmmi.graph",
    "Recognizer": "chainlab.recognition.recognizer",
    "read_egs": "chainlab.data.egs.stream",
}
_NEED_NO_TORCH = ("ChainlabError", "Recognizer")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name not in _NEED_NO_TORCH:
        from chainlab.errors import require_extra

        require_extra("train", "torch", needer=f"chainlab.{name}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *(__all__ if find_spec("torch") else _NEED_NO_TORCH)})
