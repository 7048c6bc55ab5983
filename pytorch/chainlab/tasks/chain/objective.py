"""What a chain network learns from a minibatch, wherever that comes from."""

import numpy as np

from chainlab.config.schedule import parse_schedule
from chainlab.config.schema import Config
from chainlab.data.egs import Batch
from chainlab.features.front_end import FrontEnd
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.loss import ChainLoss
from chainlab.models.calling import run_network
from chainlab.models.spec_augment import mask_features
from chainlab.training.distributed.group import Group
from chainlab.training.task import Outcome, Selection, Task

_CONSTRAIN_EVERY = 4


class ChainObjective(Task[Selection, Batch]):
    metric_names = ("objf", "xent_objf", "l2_term")

    def __init__(
        self, graph: DenominatorGraph, front_end: FrontEnd, config: Config, group: Group
    ) -> None:
        self._config, self._device, self._front_end = config, group.device, front_end
        self._criterion = ChainLoss(graph, **config.loss.model_dump())
        self._dropout = parse_schedule(config.model.dropout_schedule)

    def evaluate(self, batch: Batch) -> Outcome:
        batch = batch.to(self._device)
        features = batch.features
        if self.model.training:
            features = mask_features(features, self._config.spec_augment, self._front_end)
        output, xent_output = run_network(self.model, features, batch.ivectors)
        result = self._criterion(output, batch.supervision, xent_output)
        return Outcome(
            losses={"model": result.loss},
            weight=result.weight,
            metrics={name: getattr(result, name) for name in self.metric_names},
            skipped=result.skipped,
            # Sequences that are merely unusable take their weight with them.
            failed=(result.skipped == len(output)) & (result.weight > 0),
        )

    def before_step(self, progress: float) -> None:
        if set_dropout := getattr(self.model, "set_dropout", None):
            set_dropout(float(np.interp(progress, *self._dropout)))

    def after_update(self, step: int) -> None:
        if step % _CONSTRAIN_EVERY == 0 and (constrain := getattr(self.model, "constrain", None)):
            constrain()
