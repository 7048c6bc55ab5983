"""What the steps of stage 6 share."""

from pathlib import Path

from chainlab.config.learning import learning_settings
from chainlab.config.schema import Config
from chainlab.training.info import read_epochs

_SHOWN = ("warning: not used", "warning: train.init_from", "back end failed its check")


def learning_keys(config: Config) -> list[str]:
    """The keys of the settings that a training must keep, but for the encoder's path."""
    return [key for key in learning_settings(config) if key != "model.encoder"]


def summarise(directory: Path) -> None:
    """Print the best epoch, and the warnings that the training logged."""
    epochs = read_epochs(directory)
    last = epochs[-1]
    print(
        f"{len(epochs)} epoch(s); the best is epoch {last['best_epoch']}, "
        f"with a validation objf of {float(last['best_objf'] or 0):.4f}"
    )
    logs = sorted(directory.glob("log/train.*.log"))
    lines = (line for log in logs for line in log.read_text("utf-8", "replace").splitlines())
    shown = (line for line in lines if any(start in line for start in _SHOWN))
    for warning in dict.fromkeys(line.split(maxsplit=2)[2] for line in shown):
        print(warning)
    for kind in ("sequences", "steps"):
        if skipped := sum(int(info[f"skipped_{kind}"] or 0) for info in epochs):
            print(f"warning: {skipped} {kind} were skipped; see {directory}/log/train.0.log")
