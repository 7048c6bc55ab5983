"""What a chain network learns from a minibatch, wherever that comes from."""

from collections.abc import Mapping
from functools import cached_property, partial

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
from chainlab.models.spec_augment import mask_features
from chainlab.tasks.chain.stepping import Stepper, stepper_for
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
        batch, output, xent_output = self._steppers[batch.output].run(batch.to(self._device))
        result = self._criteria[batch.output](output, batch.supervision, xent_output)
        loss, metrics = result.loss, {name: getattr(result, name) for name in _TERMS}
        if self._extra_loss:
            metrics["extra_loss"] = extra = self._extra_loss(
                self.networks[batch.output], batch, output
            )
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
        for stepper in self._steppers.values():
            stepper.set_dropout(float(np.interp(progress, *self._dropout)))

    def after_update(self, step: int) -> None:
        for stepper in self._steppers.values() if step % _CONSTRAIN_EVERY == 0 else ():
            stepper.constrain()

    @cached_property
    def _steppers(self) -> dict[str, Stepper]:
        config, networks = self._config, self.networks.items()
        augment = partial(mask_features, config=config.spec_augment, front_end=self._front_end)
        return {name: stepper_for(each, augment, config, self._device) for name, each in networks}
