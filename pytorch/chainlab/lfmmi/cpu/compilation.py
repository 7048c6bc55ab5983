"""How the kernels are compiled, and where the machine code is kept."""

from collections.abc import Callable
from typing import Any

import numba

# Without reference counting (`_nrt`), taking a view costs no atomic operation, and a kernel can
# allocate nothing.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

subroutine: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(
    no_cpython_wrapper=True, **_OPTIONS
)
"""Decorates a function that only kernels call."""


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on the first call, and cache beside the source or else in the user's cache folder."""
    try:
        compiled: Callable[..., Any] = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither can be written.
        compiled = numba.njit(**_OPTIONS)(function)
    return compiled
