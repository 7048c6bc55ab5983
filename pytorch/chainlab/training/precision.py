"""Which floating-point type a network computes in."""

from functools import cache
from pathlib import Path

import torch

_DTYPES = {"fp32": None, "bf16": torch.bfloat16, "fp16": torch.float16}


@cache
def autocast_type(precision: str, device: torch.device) -> torch.dtype | None:
    """None for float32. `auto` is bfloat16 where the device has instructions for it."""
    if precision != "auto":
        return _DTYPES[precision]
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:  # without the instructions, it is many times slower than fp32
        is_native = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    return torch.bfloat16 if is_native else None
