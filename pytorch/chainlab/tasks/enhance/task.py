"""The enhancement task: the WaveNet alone, then with the postnet, then against discriminators."""

import hashlib
import logging
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor, nn

from chainlab.config.enhance import AdversarialPhaseConfig, PhaseConfig
from chainlab.config.schema import Config
from chainlab.models.enhance.discriminators import Discriminators
from chainlab.models.enhance.generator import Generator
from chainlab.scoring.quality import si_sdr
from chainlab.tasks.enhance import losses
from chainlab.tasks.enhance.crops import Batch, Crops
from chainlab.training.distributed.group import Group
from chainlab.training.media import Audio, Media
from chainlab.training.task import Outcome, Phase, Task

# The same whatever the phases are, so that their validation objectives can be compared.
_VALIDATION = PhaseConfig(minibatch_size=8, reverb_share=0.5, speed_change=0, drr_change=0)
_VALIDATION_MINIBATCHES = 8
_HEARD = 2
_WEIGHT_PER_SECOND = 100
"""A waveform has no frames to count, so its losses are weighted by hundredths of a second."""

log = logging.getLogger(__name__)

PhasedBatch = tuple[str, Batch]


class EnhanceTask(Task[int, PhasedBatch]):
    metric_names = (
        *("objf", "si_sdr_gain", "waveform", "spectrogram"),
        *("postnet_waveform", "postnet_spectrogram", "adversarial", "feature", "discriminator"),
    )

    def __init__(self, data: Sequence[Path], dev: Path, config: Config, group: Group) -> None:
        self._settings = settings = config.enhance
        self._seed, self._rate = config.train.seed, config.features.sample_rate
        self._device = group.device
        self._training, self._validation = Crops(data, config, "train"), Crops([dev], config, "dev")
        self._generator = Generator(settings.wavenet, settings.postnet)
        self._discriminators = Discriminators(settings.discriminator_channels, self._rate)
        networks = {"generator": self._generator, "discriminators": self._discriminators}
        self.model = nn.ModuleDict(networks).to(group.device)
        self._phases = settings.phases.in_order
        self.phases = [Phase(phase.steps, _rates(name, phase)) for name, phase in self._phases]
        for_use = settings.model_dump(
            include={"wavenet", "postnet", "clean_snr"}, exclude_none=True
        )
        self.description = {"name": "enhance", "sample_rate": self._rate, **for_use}
        listing = repr([span[1:] for span in self._training.spans])
        self.data_fingerprint = hashlib.sha256(listing.encode()).hexdigest()
        sizes = (f"{sum(map(Tensor.numel, each.parameters())):,}" for each in networks.values())
        log.info("%s parameters in the generator, and %s in the discriminators", *sizes)

    def parameter_groups(self) -> dict[str, list[nn.Parameter]]:
        networks = {
            **dict(self._generator.named_children()),
            "discriminators": self._discriminators,
        }
        return {name: list(network.parameters()) for name, network in networks.items()}

    def training_plan(self, epoch: int) -> Sequence[int]:
        return range(sys.maxsize)

    def validation_plan(self) -> Sequence[int]:
        return range(_VALIDATION_MINIBATCHES)

    def load(self, selection: int, epoch: int | None) -> PhasedBatch:
        if epoch is None:
            return "validation", self._validation.batch(_VALIDATION, selection)
        name, phase = self._phases[epoch]
        return name, self._training.batch(phase, self._seed, epoch, selection)

    def evaluate(self, batch: PhasedBatch) -> Outcome:
        phase, pair = batch[0], batch[1].to(self._device)
        level = pair.clean.std(1, keepdim=True).clamp(min=1e-4)  # faint crops count as much as loud
        clean = pair.clean / level
        targets, terms = losses.log_spectrograms(clean), dict[str, Tensor]()

        def reconstruction(enhanced: Tensor, prefix: str) -> Tensor:
            terms[f"{prefix}waveform"] = direct = losses.waveform_loss(enhanced / level, clean)
            terms[f"{prefix}spectrogram"] = spectral = losses.spectrogram_loss(
                enhanced / level, targets
            )
            ratio = self._settings.snr_weight * losses.snr_loss(enhanced / level, clean)
            return direct + self._settings.spectrogram_weight * spectral + ratio

        enhanced = self._generator.wavenet(pair.noisy)
        loss = last = reconstruction(enhanced, "")
        learners = ["wavenet"]
        if phase != "wavenet":
            enhanced = self._generator.postnet(enhanced)
            last = reconstruction(enhanced, "postnet_")
            loss, learners = loss + last, ["wavenet", "postnet"]
        opposed = {}
        if phase == "adversarial":
            terms |= self._judge(enhanced / level, clean)
            loss = loss + self._settings.adversarial_weight * terms["adversarial"]
            loss = loss + self._settings.feature_weight * terms["feature"]
            opposed["discriminators"] = terms["discriminator"]

        terms |= {"objf": -last, "si_sdr_gain": _si_sdr_gain(pair, enhanced)}
        frames = loss.new_tensor(clean.numel() * _WEIGHT_PER_SECOND / self._rate)
        sums = dict.fromkeys(learners, loss * frames) | {k: v * frames for k, v in opposed.items()}
        metrics = {name: term * frames for name, term in terms.items()}
        return Outcome(sums, frames, metrics, loss.new_zeros(()), ~loss.isfinite())

    def scalars(self, totals: Mapping[str, float]) -> dict[str, float]:
        """Only the losses that the phase has."""
        return {name: mean for name, mean in super().scalars(totals).items() if mean}

    def media(self) -> Mapping[str, Media]:
        pair = self._validation.batch(_VALIDATION, 0)
        enhanced = self._generator(pair.noisy[:_HEARD].to(self._device)).cpu()
        kinds = {"noisy": pair.noisy, "clean": pair.clean, "enhanced": enhanced}
        return {
            f"audio_{number}/{kind}": Audio(crops[number].numpy(), self._rate)
            for number in range(_HEARD)
            for kind, crops in kinds.items()
        }

    def _judge(self, enhanced: Tensor, clean: Tensor) -> dict[str, Tensor]:
        of_enhanced, of_clean = self._discriminators(enhanced), self._discriminators(clean)
        return {
            "adversarial": losses.adversarial_loss(of_enhanced),
            "feature": losses.feature_loss(of_enhanced, of_clean),
            "discriminator": losses.discriminator_loss(of_enhanced, of_clean),
        }


def _rates(name: str, phase: PhaseConfig) -> dict[str, float]:
    rates = dict.fromkeys(
        ["wavenet"] if name == "wavenet" else ["wavenet", "postnet"], phase.learning_rate
    )
    if isinstance(phase, AdversarialPhaseConfig):
        rates["discriminators"] = phase.discriminator_learning_rate
    return rates


def _si_sdr_gain(pair: Batch, enhanced: Tensor) -> Tensor:
    crops = zip(
        *(each.detach().cpu().numpy() for each in (pair.clean, pair.noisy, enhanced)), strict=True
    )
    gains = [si_sdr(clean, after) - si_sdr(clean, before) for clean, before, after in crops]
    return enhanced.new_tensor(sum(gains) / len(gains))
