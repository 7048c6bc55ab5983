"""A user's own network, loss or optimiser, from its Python source. Loading it runs that source."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from chainlab.errors import ChainlabError, require_extra
from chainlab.files.trust import UntrustedCode, is_trusted


def check_is_trusted(model: Path, name: str, trust_code: bool) -> None:
    """`name` is that of the network in `model`. One of ours has no colon."""
    if ":" in name and not (trust_code or is_trusted()):
        raise UntrustedCode(
            model,
            f"needs its own network, {name}, and loading that runs its Python code. If you trust "
            "its author, give --trust-code, or trust_code=True in Python.",
        )


def own_class(name: str, home: Path) -> type[Any]:
    """`name` is `FILE.py:CLASS` or `MODULE:CLASS`. A relative file is sought in `home`."""
    from torch import nn

    found = own_definition(name, "model.network", home)
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        source, _, class_name = name.rpartition(":")
        raise ChainlabError(f"{source} has no nn.Module called {class_name}; check model.network")
    return found


def own_definition(name: str, setting: str, home: Path = Path()) -> Callable[..., Any]:
    """The class or function that `setting` names, as `FILE.py:NAME` or `MODULE:NAME`."""
    source, _, member = name.rpartition(":")
    module = _run_file(home / source, setting) if source.endswith(".py") else _import(source)
    found: Callable[..., Any] | None = getattr(module, member, None)
    if not callable(found):
        raise ChainlabError(f"{source} has no class or function called {member}; check {setting}")
    return found


class UnconvertedNetwork:
    """Runs on torch a network that ONNX cannot express."""

    def __init__(self, checkpoint: Path, device: str, trust_code: bool) -> None:
        require_extra("train", "torch", needer=f"{checkpoint.parent} has no ONNX network, and so")
        import torch

        stored = torch.load(checkpoint, map_location="cpu", weights_only=True)
        spec = stored["task"]["network"]
        check_is_trusted(checkpoint.parent, spec["name"], trust_code)
        sizes = (spec["feat_dim"], spec["ivector_dim"], spec["num_pdfs"])
        self._network = own_class(spec["name"], checkpoint.parent)(*sizes, **spec["options"])
        self._network.load_state_dict(stored["state_dict"])
        self._device = "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"
        self._network.to(self._device).eval().requires_grad_(False)

    def __call__(self, **inputs: NDArray[Any]) -> dict[str, NDArray[Any]]:
        import torch

        found = self._network(*(torch.tensor(x, device=self._device) for x in inputs.values()))
        output = found if isinstance(found, torch.Tensor) else found[0]
        return {"output": output.float().cpu().numpy()}


def _run_file(path: Path, setting: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"chainlab_network_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise ChainlabError(f"the source file {path} is missing; check {setting}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ChainlabError(
            f"cannot import {name} ({error}); put it on PYTHONPATH, or name it as FILE.py:CLASS"
        ) from None
