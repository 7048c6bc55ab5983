"""A stored encoder as a front end. Its first use converts it to ONNX, into the cache."""

import json
import shutil
from functools import cached_property
from pathlib import Path

from chainlab.encoders.store import CONFIG, WEIGHTS
from chainlab.errors import ChainlabError, require_extra
from chainlab.features.encoder import Description, Encoder
from chainlab.files.cache import cache_dir, cached
from chainlab.files.folders import visible_files
from chainlab.networks.session import NETWORK, Network


class PretrainedEncoder(Encoder):
    def __init__(
        self,
        folder: Path,
        sample_rate: int,
        precision: str,
        outputs: int = 1,
        tuned_layers: int = 0,
    ) -> None:
        """`folder` is what `stored_encoder` gives. Any `precision` but int8 means float32."""
        self.folder, self.outputs, self.tuned_layers = folder, outputs, tuned_layers
        found = self.description = Description.read(folder)
        if tuned_layers >= found.layers:
            problem = f"the encoder has {found.layers} layers"
            raise ChainlabError(f"{problem}; set encoder.tuned_layers to fewer")
        self.precision = "int8" if precision == "int8" else "fp32"
        self._lower = found.lower_outputs(outputs, tuned_layers)
        variant = (found.digest[:16], *self._lower, found.layers - tuned_layers, self.precision)
        self._name = f"encoders/onnx-{'-'.join(map(str, variant))}"
        dim = found.dim * (len(self._lower) + 1)
        super().__init__(cache_dir() / self._name / NETWORK, sample_rate, dim)

    @cached_property
    def network(self) -> Network:
        return Network(cached(self._name, self._convert) / NETWORK)

    def copy_network(self, target: Path) -> None:
        """Write its network's files into the folder `target`."""
        target.mkdir(exist_ok=True)
        for path in visible_files(cached(self._name, self._convert)):
            shutil.copyfile(path, target / path.name)

    def _convert(self, target: Path) -> None:
        from chainlab.networks.quantisation import quantise  # most steps never get here
        from chainlab.networks.storage import save_model

        config = json.loads((self.folder / CONFIG).read_bytes())
        layers = self.description.layers - self.tuned_layers
        if config["model_type"] == "whisper":
            from safetensors.numpy import load_file

            from chainlab.networks.whisper_encoder import whisper_encoder

            weights, heads = load_file(self.folder / WEIGHTS), config["encoder_attention_heads"]
            ends_in_norm = not self.tuned_layers
            model = whisper_encoder(weights, heads, layers, self._lower, ends_in_norm)
        else:
            require_extra("encoder", "transformers")
            from chainlab.encoders.wav2vec2 import wav2vec2_encoder

            model = wav2vec2_encoder(self.folder, self.description, layers, self._lower)
        save_model(quantise(model) if self.precision == "int8" else model, target / NETWORK)
