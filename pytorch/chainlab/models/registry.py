"""Builds a network from the description that a checkpoint stores."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from torch import nn

from chainlab.acoustics.own_network import own_class
from chainlab.config.chain import ModelConfig
from chainlab.errors import ChainlabError
from chainlab.models.cnn_tdnnf import CnnTdnnf
from chainlab.models.conformer import Conformer
from chainlab.models.tdnnf import Tdnnf
from chainlab.models.tuned_encoder import TunedTdnnf

_BUILT_IN: dict[str, type[Any]] = {
    "tdnnf": Tdnnf,
    "cnn_tdnnf": CnnTdnnf,
    "conformer": Conformer,
    "tuned_tdnnf": TunedTdnnf,
}
_NOT_FOR_THE_CONSTRUCTOR = {
    "encoder",
    "input_frames",
    "network",
    "options",
    "lda_matrix",
    "dropout_schedule",
    "conformer",
}


@dataclass(frozen=True)
class NetworkSpec:
    name: str
    """A built-in network, `FILE.py:CLASS` or `MODULE:CLASS`."""
    feat_dim: int
    ivector_dim: int
    num_pdfs: int
    options: dict[str, Any]

    @classmethod
    def from_config(cls, model: ModelConfig, feat_dim: int, ivector_dim: int, pdfs: int) -> Self:
        options: dict[str, Any] = model.options
        if model.network == "conformer":
            shared = {"conv_channels": model.conv_channels, "subsampling": model.subsampling}
            options = model.conformer.model_dump() | shared
        elif model.is_built_in:
            options = model.model_dump(exclude=_NOT_FOR_THE_CONSTRUCTOR)
        if model.network == "tdnnf":
            del options["conv_channels"]
            options |= {"input_frames": 1} if model.input_frames == 1 else {}
        return cls(model.network, feat_dim, ivector_dim, pdfs, options)

    @property
    def source_file(self) -> Path | None:
        source = self.name.rpartition(":")[0]
        return Path(source) if source.endswith(".py") else None

    def build(self, home: Path = Path()) -> nn.Module:
        """A source file with a relative name is sought in `home`."""
        network_class = _BUILT_IN.get(self.name) or own_class(self.name, home)
        sizes = (self.feat_dim, self.ivector_dim, self.num_pdfs)
        try:
            inspect.signature(network_class).bind(*sizes, **self.options)
        except TypeError as error:
            raise ChainlabError(
                f"{self.name} cannot be built from (feat_dim, ivector_dim, num_pdfs) and "
                f"model.options: {error}"
            ) from None
        network: nn.Module = network_class(*sizes, **self.options)
        for side in ("left_context", "right_context"):
            if not isinstance(getattr(network, side, None), int):
                raise ChainlabError(f"{self.name} must have `{side}`, a number of input frames")
        return network


def contexts(network: Any) -> tuple[int, int]:
    """The input frames that a network needs before and after a chunk."""
    return network.left_context, network.right_context
