"""The CTC task: spectra and transcripts in, the CTC loss out."""

import hashlib
import logging
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from chainlab.config.schema import Config
from chainlab.errors import ChainlabError, InputError
from chainlab.models.ctc.network import CtcNetwork
from chainlab.models.spec_augment import mask_features
from chainlab.recognition.ctc.paths import BLANK_NUMBER, collapse
from chainlab.scoring.error_rate import count_errors
from chainlab.tasks.ctc.description import CtcDescription
from chainlab.tasks.ctc.examples import Example, Numbers, bucketed, padded, read_examples, stretched
from chainlab.tasks.ctc.loss import Labels, ctc_loss
from chainlab.tasks.front_ends import configured_encoder
from chainlab.text.units import SPACE, TOKENISERS
from chainlab.training.distributed.group import Group
from chainlab.training.media import Image, Media
from chainlab.training.task import Outcome, Task

_SHOWN = 3

log = logging.getLogger(__name__)


class Batch(NamedTuple):
    validated: Numbers | None
    """The numbers of its examples, if they are for validation."""
    features: Tensor
    lengths: Tensor
    labels: Labels


class CtcTask(Task[Numbers, Batch]):
    metric_names = ("objf", "errors", "reference_units")
    model: CtcNetwork
    _blank_penalty = 0.0

    def __init__(self, data: Sequence[Path], dev: Path, config: Config, group: Group) -> None:
        self._config, self._device = config, group.device
        tokeniser = TOKENISERS[config.ctc.units]
        training = [example for each in data for example in read_examples(each, tokeniser)]
        self._units = tokeniser.inventory(unit for each in training for unit in each.units)
        self._numbers = {unit: number for number, unit in enumerate(self._units)}
        encoder, rate = configured_encoder(config), config.features.sample_rate
        # A DFCNN needs spectra, which an encoder does not give.
        network = config.ctc.model_copy(update={"network": "transformer"} if encoder else {})
        description = CtcDescription(network, self._units, rate, encoder.dim if encoder else None)
        self.description, self.model = description.to_plain(), description.build().to(group.device)
        is_transformer = network.network == "transformer"
        self._intermediate_weight = network.transformer.intermediate_weight if is_transformer else 0
        self._front_end = encoder or description.spectra()
        self._training = self._usable(training, "training", tolerated=0.5)
        self._validation = self._usable(read_examples(dev, tokeniser), "validation", tolerated=1)
        listing = repr([(each.key, each.frames, each.units) for each in self._training])
        self.data_fingerprint = hashlib.sha256(listing.encode()).hexdigest()
        parameters = sum(parameter.numel() for parameter in self.model.parameters())
        counts = (f"{parameters:,}", f"{len(self._training):,}", len(self._units))
        log.info("%s parameters; %s utterances; %d units with the blank", *counts)

    def training_plan(self, epoch: int) -> Sequence[Numbers]:
        return self._plan(self._training, (self._config.train.seed, epoch))

    def validation_plan(self) -> Sequence[Numbers]:
        return self._plan(self._validation, None)

    def load(self, selection: Numbers, epoch: int | None) -> Batch:
        source = self._validation if epoch is None else self._training
        examples = [source[number] for number in selection]
        features = [self._read(example) for example in examples]
        if epoch is not None and (change := self._config.ctc.time_stretch):
            generator = np.random.default_rng([self._config.train.seed, epoch, *selection])
            # One factor for all, or much of the minibatch would be padding.
            factor = generator.uniform(1 - change, 1 + change)
            features = [
                stretched(own, factor, example.least_frames(self.model.encoder.subsampling))
                for own, example in zip(features, examples, strict=True)
            ]
        units = [
            None if self._is_too_short(each) else [self._numbers[unit] for unit in each.units]
            for each in examples
        ]
        joined, lengths = padded(features)
        frames = -(-lengths // self.model.encoder.subsampling)
        return Batch(
            selection if epoch is None else None, joined, lengths, Labels.of(units, frames)
        )

    def evaluate(self, batch: Batch) -> Outcome:
        features, lengths = (x.to(self._device, non_blocking=True) for x in batch[1:3])
        if self.model.training:
            features = mask_features(features, self._config.spec_augment, self._front_end)
        share = self._intermediate_weight if self.model.training else 0.0
        if share:
            middle, output, lengths = self.model.middle_and_top(features, lengths)
        else:
            output, lengths = self.model(features, lengths)
        penalty = self._blank_penalty if self.model.training else 0.0
        loss = ctc_loss(output, batch.labels, penalty)
        metrics = {"objf": -loss}
        if share:  # intermediate CTC (Lee and Watanabe, arXiv 2102.03216)
            loss = loss.lerp(ctc_loss(middle, batch.labels, penalty), share)
        if batch.validated is not None:  # it waits for a GPU, and is slow
            metrics |= self._count_errors(batch.validated, output, lengths)
        frames = loss.new_full((), int(batch.labels.frames.sum()))
        skipped = loss.new_full((), len(output) - len(batch.labels.sequences))
        return Outcome({"model": loss}, frames, metrics, skipped, ~loss.isfinite())

    def output_weights(self) -> Collection[str]:
        return [f"output.{name}" for name in self.model.output.state_dict()]

    def other_outputs(self, description: Mapping[str, Any], path: Path) -> str | None:
        return None if description.get("units") == self._units else "other units"

    def before_step(self, progress: float) -> None:
        """At first, the blank is made no likelier than any one unit."""
        share = self._config.ctc.blank_warmup
        remaining = max(0, 1 - progress / share) if share else 0
        self._blank_penalty = remaining * math.log(len(self._units))

    def idle_losses(self) -> dict[str, Tensor]:
        features = torch.zeros(0, 1, self._front_end.dim, device=self._device)
        return {"model": self.model(features, features.new_zeros(0).long())[0].sum()}

    def scalars(self, totals: Mapping[str, float]) -> dict[str, float]:
        objf = super().scalars(totals)["objf"]
        units = totals["reference_units"]
        rate = {"error_rate": 100 * totals["errors"] / units} if units else {}
        return {"objf": objf, "loss": -objf, **rate}

    def media(self) -> Mapping[str, Media]:
        shown: dict[str, Media] = {}
        for number, example in enumerate(self._validation[:: len(self._validation) // _SHOWN + 1]):
            features = self._read(example)
            output, (length,) = self.model(*(each.to(self._device) for each in padded([features])))
            path = output[0, :length].argmax(1).tolist()
            rows = {
                "reference": example.units,
                "raw": [self._units[unit] if unit != BLANK_NUMBER else "·" for unit in path],
                "collapsed": self._collapsed(path),
            }
            lines = (f"{name:<10} {' '.join(units)}" for name, units in rows.items())
            shown[f"hypotheses/{number}"] = "\n".join(lines).replace(SPACE, "␣")
            shown[f"spectrogram/{number}"] = Image(features.T.numpy())
        return shown

    def _plan(self, examples: Sequence[Example], seed: tuple[int, int] | None) -> list[Numbers]:
        train = self._config.train
        frames = (train.minibatch_seconds or math.inf) * self._front_end.frames_per_second
        return bucketed(examples, train.minibatch_size, frames, seed)

    def _count_errors(self, numbers: Numbers, output: Tensor, lengths: Tensor) -> dict[str, Tensor]:
        paths = zip(numbers, output.argmax(2).tolist(), lengths.tolist(), strict=True)
        counts = count_errors(
            {str(number): self._validation[number].units for number in numbers},
            {str(number): self._collapsed(path[:length]) for number, path, length in paths},
        )
        errors, units = output.new_tensor([counts.errors, counts.reference_length])
        return {"errors": errors, "reference_units": units}

    def _collapsed(self, path: Sequence[int]) -> list[str]:
        return [self._units[emission.unit] for emission in collapse(path)]

    def _read(self, example: Example) -> Tensor:
        features = example.read()
        if features.shape[1] != self._front_end.dim:
            problem = (
                f"has {features.shape[1]} dimensions, but the network takes {self._front_end.dim}"
            )
            raise InputError(example.location, f"{problem}; make it with steps/make_spectra.sh")
        return features

    def _has_unknown_unit(self, example: Example) -> bool:
        return any(unit not in self._numbers for unit in example.units)

    def _is_too_short(self, example: Example) -> bool:
        return example.frames < example.least_frames(self.model.encoder.subsampling)

    def _usable(self, examples: list[Example], name: str, tolerated: float) -> list[Example]:
        """Those that are too short stay, so that each epoch counts them and their errors."""
        kind = self._config.ctc.units
        longest = self._config.ctc.max_seconds * self._front_end.frames_per_second
        faults: dict[str, Callable[[Example], bool]] = {
            "are longer than ctc.max_seconds; raise it": lambda each: each.frames > longest,
            f"cannot be spelled in the model's {kind}; see ctc.units": self._has_unknown_unit,
            "have more units than frames; lower the subsampling": self._is_too_short,
        }
        left_out: set[Example] = set()
        for fault, applies in faults.items():
            if not (found := list(filter(applies, examples))):
                continue
            share = f"{len(found)} of {len(examples)} {name} utterances"
            message = f"{share} {fault} (such as {found[0].key})"
            if len(found) > len(examples) * tolerated or len(found) == len(examples):
                raise ChainlabError(message)
            log.warning("warning: not used: %s", message)
            left_out.update(() if applies == self._is_too_short else found)
        if len(left_out) == len(examples):
            raise ChainlabError(f"there are no {name} utterances that can be used")
        return [each for each in examples if each not in left_out]
