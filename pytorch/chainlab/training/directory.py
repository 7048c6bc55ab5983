"""The checkpoints and info files of one training, of which rank 0 is the only writer."""

import logging
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from chainlab.errors import ChainlabError
from chainlab.formats.atomic import PARTIAL_SUFFIX
from chainlab.training.checkpoint import (
    Checkpoint,
    DamagedCheckpoint,
    load_checkpoint,
    save_checkpoint,
    write_checkpoint_bytes,
)
from chainlab.training.info import EpochSummary, best_of, write_info

BEST, FINAL = "best_model.pt", "final.pt"
_RESUMABLE = re.compile(r"(epoch-\d+(-interrupted)?|step-\d+)\.pt")

log = logging.getLogger(__name__)

Place = tuple[int, int, int]


def place_of(checkpoint: Checkpoint) -> Place:
    """Orders checkpoints by what they hold, since hosts' clocks disagree."""
    state = checkpoint["state"]
    return state["epoch"], state["position"], len(state["history"])


class TrainingDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path

    def epoch_file(self, epoch: int) -> Path:
        return self.path / f"epoch-{epoch}.pt"

    def newest_sound(self) -> Path | None:
        for path in self.path.glob(f".*{PARTIAL_SUFFIX}"):
            path.unlink(missing_ok=True)
        places = self._places()
        for path in sorted(places, key=lambda path: (places[path], path), reverse=True):
            try:
                load_checkpoint(path)
                return path
            except DamagedCheckpoint as error:
                log.warning("warning: %s; trying an earlier one", error)
        if self._resumable():
            raise ChainlabError(
                f"every checkpoint in {self.path} is damaged; move them away to start afresh"
            )
        return None

    def save_step(self, step: int, content: Checkpoint, keep_last: int) -> None:
        save_checkpoint(self.path / f"step-{step}.pt", content)
        numbered = {int(path.stem[5:]): path for path in self._resumable() if "step" in path.name}
        for old in sorted(number for number in numbered if number <= step)[:-keep_last]:
            numbered[old].unlink()

    def save_interrupted(
        self, content: Checkpoint, summary: EpochSummary, history: Sequence[EpochSummary]
    ) -> Path:
        path = self.path / f"epoch-{summary.epoch}-interrupted.pt"
        save_checkpoint(path, content)
        write_info(_info_of(path), path, summary, best_of(history))
        return path

    def save_epoch(self, content: Checkpoint, history: Sequence[EpochSummary]) -> None:
        save_checkpoint(self.epoch_file(history[-1].epoch), content)
        self.publish(history)

    def publish(self, history: Sequence[EpochSummary]) -> None:
        """Write what follows from the epochs' checkpoints. A resume repeats it, after a crash."""
        if best := best_of(history):
            last = self.epoch_file(history[-1].epoch)
            write_info(_info_of(last), last, history[-1], best)
            self._copy_if_sound(self.epoch_file(best.epoch), self.path / BEST)
            write_info(self.path / "best-epoch-info", self.path / BEST, best, best)

    def publish_final(self, history: Sequence[EpochSummary]) -> None:
        self._copy_if_sound(self.epoch_file(history[-1].epoch), self.path / FINAL)

    def branch_from(self, source: Path, checkpoint: Checkpoint, best: EpochSummary | None) -> None:
        """Set aside what came after `source` (everything, if it is from elsewhere)."""
        is_own = source.parent.samefile(self.path)
        later = [p for p, at in self._places().items() if not is_own or at > place_of(checkpoint)]
        if later:
            names = (self.path / f"superseded.{number}" for number in count(1))
            aside = next(name for name in names if not name.exists())
            aside.mkdir()
            for path in (*later, *map(_info_of, later)):
                if path.exists():
                    path.rename(aside / path.name)
            log.info("moved %d later checkpoint(s) to %s", len(later), aside)
        if not is_own:
            self._copy_if_sound(source, self.epoch_file(checkpoint["epoch"]))
            if best:
                best_file = self.epoch_file(best.epoch)
                self._copy_if_sound(source.with_name(best_file.name), best_file)

    def _resumable(self) -> list[Path]:
        return [path for path in self.path.iterdir() if _RESUMABLE.fullmatch(path.name)]

    def _places(self) -> dict[Path, Place]:
        places = {}
        for path in self._resumable():
            try:
                places[path] = place_of(load_checkpoint(path, verify=False))
            except DamagedCheckpoint as error:
                log.warning("warning: %s; passing over it", error)
        return places

    @staticmethod
    def _copy_if_sound(source: Path, target: Path) -> None:
        """A user may have deleted old epochs to make room; the copy made earlier then stays."""
        if source.exists():
            content = source.read_bytes()
            if not target.exists() or target.read_bytes() != content:
                try:
                    load_checkpoint(source)
                except DamagedCheckpoint as error:
                    log.warning("warning: %s; %s stays as it is", error, target)
                else:
                    write_checkpoint_bytes(target, content)


def _info_of(checkpoint: Path) -> Path:
    return checkpoint.with_name(f"{checkpoint.stem}-info")
