"""What a checkpoint says of its CTC model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from chainlab.config.ctc import CtcConfig
from chainlab.errors import InputError
from chainlab.features.encoder import HOP, SAMPLE_RATE
from chainlab.models.ctc.network import CtcNetwork, spectra_for
from chainlab.models.spectra import Spectra
from chainlab.recognition.ctc.outputs import CtcOutputs
from chainlab.text.units import TOKENISERS, Tokeniser
from chainlab.training.checkpoint import load_checkpoint


@dataclass(frozen=True)
class CtcDescription:
    config: CtcConfig
    units: list[str]
    sample_rate: int
    encoder_dim: int | None = None
    """Of a pretrained encoder's frames, if it takes those and not spectra."""

    @classmethod
    def load(cls, path: Path) -> tuple[Self, CtcNetwork]:
        checkpoint = load_checkpoint(path)
        task = checkpoint["task"]
        if task["name"] != "ctc":
            raise InputError(path, f"holds a model for {task['name']}; name a CTC model")
        sizes = (task["units"], task["sample_rate"], task.get("encoder_dim"))
        description = cls(CtcConfig(**task["settings"]), *sizes)
        network = description.build()
        network.load_state_dict(checkpoint["state_dict"])
        return description, network.eval()

    def to_plain(self) -> dict[str, Any]:
        sizes = {"units": self.units, "sample_rate": self.sample_rate}
        if self.encoder_dim:
            sizes["encoder_dim"] = self.encoder_dim
        return {"name": "ctc", "settings": self.config.model_dump(), **sizes}

    @property
    def tokeniser(self) -> Tokeniser:
        return TOKENISERS[self.config.units]

    def outputs(self, network: CtcNetwork) -> CtcOutputs:
        rate = SAMPLE_RATE / HOP if self.encoder_dim else self.spectra().frames_per_second
        return CtcOutputs(self.units, self.config.units, network.encoder.subsampling / rate)

    def spectra(self) -> Spectra:
        return spectra_for(self.config.network, self.sample_rate)

    def build(self) -> CtcNetwork:
        parts = [self.tokeniser.parts(unit) for unit in self.units]
        return CtcNetwork(self.config, self.encoder_dim or self.spectra().dim, parts)
