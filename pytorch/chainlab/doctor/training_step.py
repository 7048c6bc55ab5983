"""The trainer's own step, on one made-up minibatch."""

from collections.abc import Sequence

import torch

from chainlab.config.loading import load_config
from chainlab.data.egs.batch import Batch
from chainlab.doctor.examples import FRAMES, GraphSize, chain_example
from chainlab.models.registry import contexts
from chainlab.tasks.chain.network import initial_network, network_spec
from chainlab.tasks.chain.objective import ChainObjective
from chainlab.tasks.front_ends import network_front_end
from chainlab.training.distributed.group import Group
from chainlab.training.totals import Tally, Totals
from chainlab.training.updater import Updater

AUGMENTED = (
    "spec_augment={band_masks: 2, time_masks_per_second: 1, frequency_warp: 1, equaliser_db: 2}",
    "model.dropout_schedule=0.1",
)


class TrainingStep(ChainObjective[None]):
    """A TDNN-F starts from the same weights on every device."""

    def __init__(
        self, device: torch.device, sequences: int, size: GraphSize, settings: Sequence[str]
    ) -> None:
        config, group = load_config([], settings), Group()
        group.device, front_end = device, network_front_end(config)
        graph, supervision, _ = chain_example(sequences, size)
        super().__init__({Batch.output: graph}, front_end, config, group)
        torch.manual_seed(0)
        spec = network_spec(config, front_end, front_end.dim, 0, size.pdfs)
        self.model = initial_network(spec, front_end).to(device)
        self.networks, (left, right) = {Batch.output: self.model}, contexts(self.model)
        length = left + FRAMES * (config.model.subsampling or 1) + right
        features = torch.randn(sequences, length, front_end.dim)
        batch = Batch(features, None, supervision, left, right)
        self._batch = batch.pin_memory() if device.type == "cuda" else batch
        self._updater, self._steps = Updater(self, config.train, group), 0

    def take(self) -> Totals:
        tally = Tally(self.metric_names, self._device)
        self.before_step(0.5)
        self._updater.backward(lambda: tally.add(self.evaluate(self._batch)), is_last=True)
        totals = self._updater.combine(tally)
        self._updater.finish(not totals["failed"], {"model": self._config.train.learning_rate})
        self._steps += 1
        self.after_update(self._steps)
        return totals

    def training_plan(self, epoch: int) -> Sequence[None]:
        return [None]

    def validation_plan(self) -> Sequence[None]:
        return [None]

    def load(self, selection: None, epoch: int | None) -> Batch:
        return self._batch
