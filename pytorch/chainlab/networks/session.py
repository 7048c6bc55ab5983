"""Runs a stored network on onnxruntime."""

import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from chainlab.errors import ChainlabError, InputError

NETWORK = "network.onnx"
Run = Callable[..., Mapping[str, NDArray[Any]]]
"""A network, on any runtime: it takes its inputs by name, and gives its outputs by name."""

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_ONLY_FATAL_ERRORS = 4  # the others reach us as exceptions


class Network:
    """Each call uses one core. Threads may share a network, and so use several."""

    def __init__(self, path: Path, device: str = "cpu") -> None:
        """`device` is `cpu`, `cuda`, or `auto` for a GPU where onnxruntime can use one."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_ERRORS
        if not _has_vnni():  # the quickest products of bytes would then overflow
            options.add_session_config_entry("session.x64quantprecision", "1")
        wants_gpu = _wants_gpu(device)
        try:
            on_gpu = _on_gpu(path, options) if wants_gpu else None
            self._session = on_gpu or onnxruntime.InferenceSession(path, options, [_CPU])
        except Exception as error:  # onnxruntime's exceptions share no narrower base
            raise InputError(path, f"cannot be loaded ({error}); copy it again") from None
        if device == "cuda" and not on_gpu:
            raise ChainlabError("the device is cuda, but onnxruntime finds no GPU; choose cpu")
        self.inputs: dict[str, list[Any]] = {x.name: x.shape for x in self._session.get_inputs()}
        """The shape of each, with a name in place of a size that may vary."""
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, **inputs: NDArray[Any]) -> dict[str, NDArray[Any]]:
        return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))


def is_built_for_gpus() -> bool:
    return _CUDA in onnxruntime.get_available_providers()


def gpu_build_command() -> str:
    """Replaces this onnxruntime with the one for CUDA."""
    pip = f"{shlex.quote(sys.executable)} -m pip"
    return f"{pip} uninstall -y onnxruntime && {pip} install 'onnxruntime-gpu[cuda,cudnn]'"


def _has_vnni() -> bool:
    with Path("/proc/cpuinfo").open() as lines:
        return "_vnni" in next((line for line in lines if line.startswith("flags")), "")


def _wants_gpu(device: str) -> bool:
    if device not in ("auto", "cpu", "cuda"):
        raise ChainlabError(f"the device is auto, cpu or cuda, not {device!r}")
    if device == "cuda" and not is_built_for_gpus():
        problem = "the device is cuda, but this onnxruntime is built for the CPU alone"
        raise ChainlabError(f"{problem}; choose cpu, or run: {gpu_build_command()}")
    return is_built_for_gpus() and device != "cpu"


def _on_gpu(path: Path, options: Any) -> Any:
    """A session, or None if there is no GPU. CUDA has no kernel for our int8 products."""
    from chainlab.networks.quantisation import dequantise
    from chainlab.networks.storage import load_model, saved_temporarily

    onnxruntime.preload_dlls()
    model = dequantise(load_model(path))
    # In place of the default, which times every algorithm anew for each length of input.
    cuda = (_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})
    with saved_temporarily(model) as copy:
        session = onnxruntime.InferenceSession(copy, options, [cuda, _CPU])
    return session if _CUDA in session.get_providers() else None
