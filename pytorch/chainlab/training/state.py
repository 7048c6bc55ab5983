"""How far a training has come. With the weights and optimisers, it is all that a resume needs."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from chainlab.training.info import EpochSummary
from chainlab.training.totals import Totals


@dataclass
class TrainingState:
    epoch: int = 0
    position: int = 0
    """In this epoch, as its schedule counts. It means the same at any world size."""
    step: int = 0
    totals: Totals = field(default_factory=Totals)
    """Of this epoch so far."""
    failures_in_a_row: int = 0
    history: list[EpochSummary] = field(default_factory=list)
    """The epochs that have a checkpoint. The last may be one that `max_steps` cut short."""
    branched_from: str | None = None
    """Identifies the checkpoint that the user named to resume from."""

    @property
    def is_summarised(self) -> bool:
        """Whether the last step has been validated and saved as the end of an epoch."""
        return bool(self.history) and self.history[-1].step == self.step

    @property
    def place(self) -> tuple[int, bool]:
        """Orders checkpoints by what they hold, since hosts' clocks disagree."""
        return self.step, self.is_summarised

    def summary(self, learning_rate: float, validation_objf: float = math.nan) -> EpochSummary:
        totals = self.totals
        return EpochSummary(
            epoch=self.epoch,
            learning_rate=learning_rate,
            objf=totals.mean("objf"),
            validation_objf=validation_objf,
            frames=totals["weight"],
            seconds=totals["seconds"],
            step=self.step,
            skipped_sequences=round(totals["skipped"]),
            skipped_steps=round(totals["skipped_steps"]),
        )

    def remember(self, summary: EpochSummary) -> None:
        self.history = [*(old for old in self.history if old.epoch < summary.epoch), summary]

    def begin_epoch(self, epoch: int) -> None:
        self.epoch, self.position, self.totals = epoch, 0, Totals()

    def to_plain(self) -> dict[str, Any]:
        history = [asdict(summary) for summary in self.history]
        return vars(self) | {"totals": dict(self.totals), "history": history}

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> Self:
        history = [EpochSummary(**summary) for summary in stored["history"]]
        return replace(cls(**stored), totals=Totals(stored["totals"]), history=history)
