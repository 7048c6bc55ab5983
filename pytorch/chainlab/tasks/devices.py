"""Where a trained network runs."""

import torch

from chainlab.errors import ChainlabError


def inference_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise ChainlabError(f"the device is auto, cpu or cuda, not {name!r}")
    has_gpu = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise ChainlabError("the device is cuda, but torch finds no GPU; choose cpu")
    return torch.device("cuda" if has_gpu else "cpu")
