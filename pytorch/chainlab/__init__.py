"""Kaldi chain (LF-MMI) speech recognisers, trained with PyTorch.

`__all__` is the whole public interface; every other name is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chainlab.data.egs.stream import read_egs
    from chainlab.errors import ChainlabError
    from chainlab.lfmmi.graph import DenominatorGraph
    from chainlab.lfmmi.loss import ChainLoss
    from chainlab.recognition.recognizer import Recognizer

__all__ = ["ChainLoss", "ChainlabError", "DenominatorGraph", "Recognizer", "read_egs"]

# Imported on first use, so that commands which need no network start without loading torch.
_HOMES = {
    "ChainLoss": "chainlab.lfmmi.loss",
    "ChainlabError": "chainlab.errors",
    "DenominatorGraph": "chainlab.lfmmi.graph",
    "Recognizer": "chainlab.recognition.recognizer",
    "read_egs": "chainlab.data.egs.stream",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
