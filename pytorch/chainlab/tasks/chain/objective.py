"""What a chain network learns from a minibatch, wherever that comes from."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from chainlab.acoustics.own_network import own_definition
from chainlab.config.schedule import parse_schedule
from chainlab.config.schema import Config
from chainlab.data.egs.batch import Batch
from chainlab.errors import ChainlabError
from chainlab.features.front_end import FrontEnd
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.loss import ChainLoss
from chainlab.models.calling import run_network
from chainlab.models.spec_augment import mask_features
from chainlab.training.distributed.group import Group
from chainlab.training.task import Outcome, Selection, Task

_CONSTRAIN_EVERY = 4
_TERMS = ("objf", "xent_objf", "l2_term")


class ChainObjective(Task[Selection, Batch]):
    networks: Mapping[str, nn.Module]
    """By the name of the output that each learns. All are parts of `model`."""

    def __init__(
        self,
        graphs: Mapping[str, DenominatorGraph],
        front_end: FrontEnd,
        config: Config,
        group: Group,
    ) -> None:
        self._config, self._device, self._front_end = config, group.device, front_end
        options, extra = config.loss.model_dump(exclude={"extra"}), config.loss.extra
        self._criteria = {name: ChainLoss(graph, **options) for name, graph in graphs.items()}
        self._extra_loss = own_definition(extra, "loss.extra") if extra else None
        self._dropout = parse_schedule(config.model.dropout_schedule)
        self._heads = list(graphs) if len(graphs) > 1 else []
        by_head = (f"{name}_{part}" for name in self._heads for part in ("objf", "weight"))
        self.metric_names = (*_TERMS, *["extra_loss"] * bool(extra), *by_head)

    def evaluate(self, batch: Batch) -> Outcome:
        batch, network = batch.to(self._device), self.networks[batch.output]
        if network.training:
            masked = mask_features(batch.features, self._config.spec_augment, self._front_end)
            batch = replace(batch, features=masked)
        output, xent_output = run_network(network, batch.features, batch.ivectors)
        result = self._criteria[batch.output](output, batch.supervision, xent_output)
        loss, metrics = result.loss, {name: getattr(result, name) for name in _TERMS}
        if self._extra_loss:
            metrics["extra_loss"] = extra = self._extra_loss(network, batch, output)
            if not (isinstance(extra, Tensor) and extra.ndim == 0):
                problem = f"{self._config.loss.extra} must return a tensor of one number"
                raise ChainlabError(f"{problem}: the sum over the minibatch; check loss.extra")
            loss = loss + extra
        if self._heads:
            metrics |= {f"{batch.output}_{x}": getattr(result, x) for x in ("objf", "weight")}
        # Sequences that are merely unusable take their weight with them.
        failed = (result.skipped == len(output)) & (result.weight > 0)
        return Outcome({"model": loss}, result.weight, metrics, result.skipped, failed)

    def scalars(self, totals: Mapping[str, float]) -> dict[str, float]:
        scalars = super().scalars(totals)
        for name in self._heads:  # each over its own frames
            objf, weight = (scalars.pop(f"{name}_{part}") for part in ("objf", "weight"))
            scalars |= {f"{name}_objf": objf / weight} if weight else {}
        return scalars

    def before_step(self, progress: float) -> None:
        for network in self.networks.values():
            if set_dropout := getattr(network, "set_dropout", None):
                set_dropout(float(np.interp(progress, *self._dropout)))

    def after_update(self, step: int) -> None:
        for network in self.networks.values() if step % _CONSTRAIN_EVERY == 0 else ():
            if constrain := getattr(network, "constrain", None):
                constrain()
