"""What the steps around training need to know about the network."""

from pathlib import Path

from chainlab.config.chain import SUBSAMPLING
from chainlab.config.learning import learning_settings
from chainlab.errors import ChainlabError
from chainlab.steps.lib.settings import step_config
from chainlab.training.info import read_epochs

_UNUSED = "warning: not used"
_HIRES_DIM = 40
_ANY_NUMBER_OF_PDFS = 8


def print_egs_context(*flags: str) -> None:
    """The network's left and right context, each with a spare frame for the frame shifts."""
    from chainlab.models.registry import NetworkSpec, contexts

    model = step_config(flags).model
    if model.is_built_in and model.subsampling != SUBSAMPLING:
        raise ChainlabError(
            f"model.subsampling_factors multiply to {model.subsampling}; "
            f"the recipe's tree and egs need {SUBSAMPLING}"
        )
    network = NetworkSpec.from_config(model, _HIRES_DIM, 0, _ANY_NUMBER_OF_PDFS).build()
    print(*(context + SUBSAMPLING // 2 for context in contexts(network)))


def print_learning_keys(*flags: str) -> None:
    print(*learning_settings(step_config(flags)), sep="\n")


def report_training(directory: Path) -> None:
    epochs = read_epochs(directory)
    last = epochs[-1]
    print(
        f"{len(epochs)} epoch(s); the best is epoch {last['best_epoch']}, "
        f"with a validation objf of {float(last['best_objf'] or 0):.4f}"
    )
    lines = (directory / "log/train.0.log").read_text("utf-8", "replace").splitlines()
    for warning in dict.fromkeys(line.split(maxsplit=2)[2] for line in lines if _UNUSED in line):
        print(warning)
    for kind in ("sequences", "steps"):
        if skipped := sum(int(info[f"skipped_{kind}"] or 0) for info in epochs):
            print(f"warning: {skipped} {kind} were skipped; see {directory}/log/train.0.log")
