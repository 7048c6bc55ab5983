"""How the kernels are compiled, and where the machine code is kept."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import binding
from numba.core.caching import FunctionCache

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Without reference counting (`_nrt`), taking a view costs no atomic operation, and a kernel can
# allocate nothing.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

subroutine: _Decorator = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
"""Decorates a function that only kernels call."""

inlined: _Decorator = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
"""A subroutine of an inner loop."""


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on the first call, and cache beside the source or else in the user's cache folder."""
    # Numba names the cache's files after this.
    function.__qualname__ += f"_{_build_digest(Path(function.__code__.co_filename).parent)}"
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Neither can be written.
        compiled._cache = _KernelCache(function)
    return cast(Callable[..., Any], compiled)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first setting up Numba's compiler, which takes half a second.

    Cached code needs nothing of the compiler but its allocator, and a kernel allocates nothing.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        compiled = self._load_overload(signature, target_context)
        if compiled is None:
            _explain_the_wait()
        return compiled


@cache
def _explain_the_wait() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling for this processor, once; this takes some seconds", file=sys.stderr)


@cache
def _build_digest(folder: Path) -> str:
    """What the machine code of a kernel in `folder` depends on.

    Numba notices a change only in the kernel's own file. And unlike hosts that compile at the same
    moment on a shared file system would pick the same file name, and then load each other's code.
    """
    features = binding.get_host_cpu_features().flatten()
    target = (binding.get_host_cpu_name(), features, numba.config.CPU_NAME, numba.__version__)
    digest = hashlib.sha256(repr(target).encode())
    for source in [Path(__file__), *sorted(folder.glob("*.py")), *folder.parent.glob("backend.py")]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]
