"""The context and the subsampling of a config's network, which the egs need before it exists."""

import json
from pathlib import Path
from typing import NamedTuple

from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.files.cache import cached, digest_of
from chainlab.tasks.front_ends import network_front_end

_ANY_NUMBER_OF_PDFS = 8
_MODELS = Path(__file__).parents[2] / "models"


class Measures(NamedTuple):
    """In input frames."""

    left_context: int
    right_context: int
    subsampling: int


def measure_network(config: Config) -> Measures:
    """Those of a built-in network are cached, since every run asks, and torch takes seconds."""
    if not config.model.is_built_in:
        return _measured(config)

    def store(folder: Path) -> None:
        (folder / "measures.json").write_text(json.dumps(_measured(config)))

    settings = config.model_dump_json(include={"model", "encoder"}, exclude={"model": {"encoder"}})
    code = b"".join(path.read_bytes() for path in sorted(_MODELS.glob("*.py")))
    folder = cached(f"networks/{digest_of(settings.encode() + code)}", store)
    return Measures(*json.loads((folder / "measures.json").read_bytes()))


def _measured(config: Config) -> Measures:
    from chainlab.models.calling import measure_subsampling
    from chainlab.models.registry import contexts
    from chainlab.tasks.chain.network import network_spec

    front_end = network_front_end(config)
    sizes = (front_end.dim, config.ivectors.dim)
    network = network_spec(config, front_end, *sizes, _ANY_NUMBER_OF_PDFS).build()
    try:
        subsampling = config.model.subsampling or measure_subsampling(network, *sizes)
    except (RuntimeError, TypeError) as error:
        raise ChainlabError(
            f"{config.model.network} cannot run on features of dimension {front_end.dim} and "
            f"i-vectors of {config.ivectors.dim} ({error}); check features.dim and ivectors.dim"
        ) from None
    return Measures(*contexts(network), subsampling)
