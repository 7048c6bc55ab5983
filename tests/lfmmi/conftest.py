from importlib import import_module
from importlib.util import find_spec

import pytest
import torch

from prerequisites import require


@pytest.fixture
def kaldi_pybind():
    # In a checkout, the binding's source folder is importable too, as an empty namespace.
    spec = find_spec("kaldi_pybind")
    require(spec and spec.origin, "needs the binding that local/build_kaldi_pybind.sh builds")
    return import_module("kaldi_pybind")


@pytest.fixture
def triton():
    require(find_spec("triton"), "needs triton")


@pytest.fixture(
    params=[
        "torch",
        "numba",
        pytest.param("kaldi", marks=pytest.mark.slow),
        # A fall back to the reference must not pass for the kernel's own answer.
        pytest.param(
            "triton",
            marks=[pytest.mark.slow, pytest.mark.filterwarnings("error:the triton back end")],
        ),
    ]
)
def backend(request):
    if needed := {"kaldi": "kaldi_pybind", "triton": "triton"}.get(request.param):
        request.getfixturevalue(needed)
    return request.param


@pytest.fixture(autouse=True)
def _one_thread():
    """Tensors here are too small to gain from more, and a test may change the number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
