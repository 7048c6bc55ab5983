"""Recognition with a chain model's bundle."""

from collections.abc import Iterator, Sequence

from chainlab.audio.distortion import Signal
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import BUNDLED_NETWORK, MANIFEST, Bundle
from chainlab.errors import InputError
from chainlab.features.ivectors import EXTRACTOR_FILES
from chainlab.inference.chain.acoustic_model import AcousticModel, Matrix
from chainlab.inference.chain.inputs import compute_features
from chainlab.inference.chain.lattices import LatticeSearch
from chainlab.inference.devices import inference_device
from chainlab.inference.transcripts import Word

_LEAST_BATCH_SECONDS, _MOST_BATCH_SECONDS = 60, 900
_GRAPH_BYTES_PER_SECOND = 2**20


class ChainEngine:
    def __init__(self, bundle: Bundle, device: str) -> None:
        self._bundle = bundle
        self._model = AcousticModel(bundle.file(BUNDLED_NETWORK), inference_device(device))
        self._front_end = read_front_end(bundle)
        if (given := self._front_end.dim) != (taken := self._model.spec.feat_dim):
            problem = f"its front end gives {given} dimensions, but its network takes {taken}"
            raise InputError(bundle.path, f"{problem}; check mfcc.conf and {MANIFEST}")
        if self._model.spec.ivector_dim:
            for name in EXTRACTOR_FILES.values():
                bundle.file(f"ivector/{name}")
        self.frame_seconds = self._model.subsampling / self._front_end.frames_per_second
        self._search = LatticeSearch(bundle, self.frame_seconds)
        # The graph is loaded for each batch, so a large one needs more audio to be worth it.
        worthwhile = bundle.file("graph/HCLG.fst").stat().st_size / _GRAPH_BYTES_PER_SECOND
        self.batch_seconds = min(max(worthwhile, _LEAST_BATCH_SECONDS), _MOST_BATCH_SECONDS)

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        found = self._search(self.outputs(pieces))
        return [found.get(_key(number), []) for number in range(len(pieces))]

    def outputs(self, pieces: Sequence[Signal]) -> Iterator[tuple[str, Matrix]]:
        keyed = {_key(number): piece for number, piece in enumerate(pieces)}
        inputs = compute_features(self._bundle, self._front_end, self._model.cmvn_options, keyed)
        return self._model.compute(inputs)


def _key(number: int) -> str:
    return f"{number:06}"
