"""Recognition with a chain model's bundle."""

from collections.abc import Iterator, Sequence

from chainlab.audio.distortion import Signal
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.inference.chain.acoustic_model import AcousticModel, Matrix
from chainlab.inference.chain.inputs import compute_features
from chainlab.inference.chain.lattices import LatticeSearch
from chainlab.inference.devices import inference_device
from chainlab.inference.transcripts import Word

_FEATURE_SECONDS = 0.01
_LEAST_BATCH_SECONDS, _MOST_BATCH_SECONDS = 60, 900
_GRAPH_BYTES_PER_SECOND = 2**20


class ChainEngine:
    def __init__(self, bundle: Bundle, device: str) -> None:
        self._bundle = bundle
        self._model = AcousticModel(bundle.file(BUNDLED_NETWORK), inference_device(device))
        bundle.file("mfcc.conf")
        if self._model.spec.ivector_dim:
            bundle.file("ivector/final.ie")
        self.frame_seconds = self._model.subsampling * _FEATURE_SECONDS
        self._search = LatticeSearch(bundle, self.frame_seconds)
        # The graph is loaded for each batch, so a large one needs more audio to be worth it.
        worthwhile = bundle.file("graph/HCLG.fst").stat().st_size / _GRAPH_BYTES_PER_SECOND
        self.batch_seconds = min(max(worthwhile, _LEAST_BATCH_SECONDS), _MOST_BATCH_SECONDS)

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        found = self._search(self.outputs(pieces))
        return [found.get(_key(number), []) for number in range(len(pieces))]

    def outputs(self, pieces: Sequence[Signal]) -> Iterator[tuple[str, Matrix]]:
        keyed = {_key(number): piece for number, piece in enumerate(pieces)}
        return self._model.compute(compute_features(self._bundle, self._model.cmvn_options, keyed))


def _key(number: int) -> str:
    return f"{number:06}"
