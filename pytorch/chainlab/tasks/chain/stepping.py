"""What training does with a chain network at each step, in the way that suits the device."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from chainlab.config.schema import Config
from chainlab.data.egs.batch import Batch
from chainlab.models.calling import run_network
from chainlab.models.cnn_tdnnf import CnnTdnnf
from chainlab.models.tdnnf import Tdnnf
from chainlab.training.cuda_graphs import Replayed, ReplayedNetwork

Augment = Callable[[Tensor], Tensor]


class Stepper:
    def __init__(self, network: nn.Module, augment: Augment) -> None:
        self._network, self._augment = network, augment

    def run(self, batch: Batch) -> tuple[Batch, Tensor, Tensor | None]:
        """The minibatch for `loss.extra`, and the network's two outputs."""
        if self._network.training:
            batch = replace(batch, features=self._augment(batch.features))
        return batch, *run_network(self._network, batch.features, batch.ivectors)

    def set_dropout(self, rate: float) -> None:
        if set_dropout := getattr(self._network, "set_dropout", None):
            set_dropout(rate)

    def constrain(self) -> None:
        if constrain := getattr(self._network, "constrain", None):
            constrain()


class _ReplayingStepper(Stepper):
    _network: Tdnnf

    def __init__(self, network: Tdnnf, augment: Augment, device: torch.device) -> None:
        super().__init__(network, augment)
        # With dropout and without, the network runs different kernels.
        self._replays = {x: ReplayedNetwork(_Augmented(network, augment)) for x in (False, True)}
        self._drops, self._rate = False, torch.zeros((), device=device)
        self._constraint = Replayed[None]()

    def run(self, batch: Batch) -> tuple[Batch, Tensor, Tensor | None]:
        if self._network.training and torch.is_grad_enabled():
            return batch, *run_network(self._replays[self._drops], batch.features, batch.ivectors)
        return super().run(batch)

    def set_dropout(self, rate: float) -> None:
        self._drops = rate > 0
        self._network.set_dropout(self._rate.fill_(rate) if self._drops else 0.0)

    def constrain(self) -> None:
        self._constraint(self._network.constrain, list(self._network.parameters()))


class _Augmented(nn.Module):
    def __init__(self, network: nn.Module, augment: Augment) -> None:
        super().__init__()
        self.network, self._augment = network, augment

    def forward(self, features: Tensor, *ivectors: Tensor) -> Any:
        return self.network(self._augment(features), *ivectors)


def stepper_for(
    network: nn.Module, augment: Augment, config: Config, device: torch.device
) -> Stepper:
    """A CUDA graph repeats no Python, so it is not for a user's code, or for ranks that talk."""
    is_plain = not (config.loss.extra or config.train.sync_batch_norm)
    if device.type == "cuda" and is_plain and type(network) in (Tdnnf, CnnTdnnf):
        assert isinstance(network, Tdnnf)
        return _ReplayingStepper(network, augment, device)
    return Stepper(network, augment)
