"""Takes an encoder from the Hugging Face hub or a folder, and checks that we can use it."""

import hashlib
import json
import math
import sys
from pathlib import Path
from typing import Any

from chainlab.encoders.store import WEIGHTS
from chainlab.errors import ChainlabError, require_extra
from chainlab.features.encoder import HOP, SAMPLE_RATE, Description
from chainlab.networks.hub import HubError, fetch_files, fetch_weights, first_line

_WAV2VEC2_FAMILY = ("wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")
# Its last layers serve what it was pretrained on, and say less of phones than those below.
_WAV2VEC2_DEPTH = 0.75


def fetch_encoder(name: str, layers: int | None, target: Path) -> None:
    require_extra("encoder", "transformers")
    try:
        _fetch(name, layers, target)
    except HubError as error:
        raise ChainlabError(
            f"model.encoder is {name}, which is no folder, and the Hugging Face hub did not give "
            f"it ({error}). Check the name, such as openai/whisper-base, and the network; or "
            "download the model elsewhere and name its folder."
        ) from None


def _fetch(name: str, layers: int | None, target: Path) -> None:
    is_local = Path(name).is_dir()
    folder = (
        Path(name) if is_local else fetch_files(name, "*config.json", "tokenizer.json", "README.md")
    )
    config = _read_json(name, folder / "config.json")
    preprocessor = _read_json(name, folder / "preprocessor_config.json")
    layers = _checked_layers(name, config, preprocessor, layers)
    revision = None if is_local else folder.name
    if revision:
        print(f"Fetching {name} from the Hugging Face hub", file=sys.stderr)
        fetch_weights(name, revision)
    digest = save_weights(_load(name, folder, layers), target)
    Description(
        source=folder.name if is_local else name,
        revision=revision,
        licence=_licence(folder / "README.md"),
        layers=layers,
        dim=config.get("d_model") or config["hidden_size"],
        normalises=preprocessor.get("do_normalize", True),
        digest=digest,
    ).write(target)


def _read_json(name: str, path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise ChainlabError(f"{path} is damaged; delete it, and fetch {name} again") from None


def _checked_layers(
    name: str, config: dict[str, Any], preprocessor: dict[str, Any], wanted: int | None
) -> int:
    kind = config.get("model_type")
    is_wav2vec2 = kind in _WAV2VEC2_FAMILY and not config.get("add_adapter")
    if not (kind == "whisper" or is_wav2vec2):
        found = f"is a model of the type {kind}" if kind else "has no config.json with a model_type"
        raise ChainlabError(
            f"model.encoder is {name}, which {found}. Name one of Whisper, wav2vec 2.0, HuBERT, "
            "WavLM, XLS-R or MMS, in the format of transformers."
        )
    hop, rate = math.prod(config.get("conv_stride", [HOP])), preprocessor.get("sampling_rate")
    if hop != HOP or rate not in (None, SAMPLE_RATE):
        raise ChainlabError(f"{name} does not give a frame every 20 ms of 16 kHz; name another")
    count: int = config["num_hidden_layers" if is_wav2vec2 else "encoder_layers"]
    if wanted and wanted > count:
        raise ChainlabError(f"encoder.layers is {wanted}, but {name} has only {count}")
    return wanted or (math.ceil(_WAV2VEC2_DEPTH * count) if is_wav2vec2 else count)


def _load(name: str, folder: Path, layers: int) -> Any:
    from chainlab.encoders.loading import load_pretrained

    try:
        model, missing = load_pretrained(folder, layers)
    except Exception as error:  # each format of weights raises its own
        problem = first_line(error)
    else:
        if not missing:
            return model
        problem = f"it lacks {missing[0]}"
    raise ChainlabError(
        f"the weights of {name} in {folder} cannot be used ({problem}); download them again"
    )


def save_weights(model: Any, target: Path) -> str:
    """Write a model of `transformers` with its config, and return the weights' hash."""
    from safetensors.torch import save

    model.config.save_pretrained(target)
    weights = {name: tensor.contiguous() for name, tensor in model.state_dict().items()}
    (target / WEIGHTS).write_bytes(content := save(weights, {"format": "pt"}))
    return hashlib.sha256(content).hexdigest()


def _licence(card: Path) -> str | None:
    lines = card.read_text(errors="replace").splitlines() if card.exists() else []
    stated = (line.removeprefix("license:") for line in lines if line.startswith("license:"))
    return next(stated, "").strip(" \"'") or None
