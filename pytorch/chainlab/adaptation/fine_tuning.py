"""From a corpus to a bundle's new network. Each step's result is kept, so that a run resumes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from chainlab.acoustics.scores import Acoustics
from chainlab.adaptation.concatenation import (
    Aligned,
    ConcatenatedUtterances,
    align_copy,
    score_copy,
)
from chainlab.adaptation.denominator import write_denominator
from chainlab.adaptation.screening import Screen
from chainlab.adaptation.speech import Speech
from chainlab.adaptation.task import AdaptationTask
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.audio.pauses import is_silent
from chainlab.bundle.manifest import Bundle
from chainlab.bundling.network import write_network
from chainlab.config.schema import Config
from chainlab.errors import AudioError, ChainlabError
from chainlab.jobs.process import STOP_SIGNALS, handling
from chainlab.kaldi.data_dir import Utterance
from chainlab.kernels.prefetch import prefetch
from chainlab.search.vocabulary import Vocabulary
from chainlab.training.checkpoint import load_checkpoint
from chainlab.training.directory import FINAL
from chainlab.training.session import train
from chainlab.training.stopping import StopRequest
from chainlab.transcripts.recordings import Recording

_MIN_ALIGNED_SHARE = 0.5


class FineTuning:
    def __init__(
        self, bundle: Bundle, vocabulary: Vocabulary, config: Config, scratch: Path, threads: int
    ) -> None:
        self._bundle, self._vocabulary, self._config = bundle, vocabulary, config
        self._scratch, self._threads = scratch, threads
        self._files = (scratch / "training.npz", scratch / "validation.npz")
        self._den_fst = scratch / "den.fst"

    def prepare(self, speech: Speech, say: Callable[[str], None]) -> None:
        """Align the speech with the old model, and make the denominator."""
        acoustics = Acoustics(self._bundle, self._config.train.device)
        hmms, speeds = GarbageModel(self._bundle, acoustics.num_pdfs), self._config.features.speeds
        say(f"aligning the speech at {len(speeds)} speed(s)")
        training = self._aligned(acoustics, hmms, speech.training, speeds)
        failed = [x for x, copies in zip(speech.training, training, strict=True) if not copies]
        if failed:
            example = failed[0].text_origin or failed[0].id
            problem = f"{len(failed)} of {len(training)} transcripts do not fit their audio"
            if len(failed) > (1 - _MIN_ALIGNED_SHARE) * len(training):
                cure = "check that they belong together, and are in the model's language"
                raise ChainlabError(f"{problem}, such as {example}; {cure}")
            say(f"warning: {problem} and are left out, such as {example}")
        validation = self._aligned(acoustics, hmms, speech.dev, [1])
        sets = (training, validation if any(validation) else training)
        joined = [
            ConcatenatedUtterances.join((x for copies in each for x in copies), hmms.pause)
            for each in sets
        ]
        for each, path in zip(joined, self._files, strict=True):
            each.save(path)
        heard = [joined[0].phones.tolist()]
        write_denominator(self._bundle, self._vocabulary, hmms.pause, heard, self._den_fst)

    def train(self, output: Path) -> None:
        """Write the network of the bundle `output`."""
        joined = (
            ConcatenatedUtterances.load(self._files[0]),
            ConcatenatedUtterances.load(self._files[1]),
        )
        task = partial(AdaptationTask, self._bundle, joined, self._den_fst, self._config)
        stop, directory = StopRequest(), self._scratch / "training"
        with handling(STOP_SIGNALS, stop.note):
            train(task, self._config, directory, None, stop)
        write_network(load_checkpoint(directory / FINAL), output, self._bundle.trust_code)

    def _aligned(
        self,
        acoustics: Acoustics,
        hmms: GarbageModel,
        utterances: Sequence[Utterance],
        speeds: Sequence[float],
    ) -> list[list[Aligned]]:
        """Align each utterance at every speed. One whose transcript does not fit gets no copy."""
        unknown, rate = self._vocabulary.unknown_word, self._bundle["sample_rate"]
        words = {word for each in utterances for word in each.words}
        known = self._vocabulary.pronounce({unknown, *words})
        lexicon = {word: known.get(word, known[unknown]) for word in words}
        screen = Screen(hmms, lexicon, (each.words for each in utterances))

        def copies(utterance: Utterance) -> list[Aligned]:
            try:
                blocks = Recording.of_utterance(utterance).blocks(rate)
                samples = np.concatenate([np.zeros(0, np.float32), *blocks])
            except AudioError:
                return []
            if is_silent(samples, rate):
                return []
            scored = {speed: score_copy(acoustics, hmms, samples, speed) for speed in speeds}
            if not screen.passes(utterance.words, scored[min(speeds, key=lambda x: abs(x - 1))]):
                return []
            ways = [lexicon[word] for word in utterance.words]
            found = (align_copy(acoustics, hmms, copy, ways) for copy in scored.values())
            return [each for each in found if each]

        return list(prefetch(copies, utterances, self._threads))
