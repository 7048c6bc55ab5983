"""Which engine runs a bundle. Each is imported only when a model needs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from chainlab.audio.distortion import Signal
from chainlab.bundle.manifest import Bundle
from chainlab.recognition.online import OnlineDecoder
from chainlab.search.phrases import Phrases
from chainlab.transcripts.words import Word

if TYPE_CHECKING:
    from chainlab.alignment.aligner import Aligner


class Engine(Protocol):
    batch_seconds: float
    """How much audio `recognise` should be given at once."""
    joined_seconds: float
    """Up to this length, neighbouring pieces of a long recording are joined again."""

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]: ...

    def online_decoder(self) -> OnlineDecoder:
        """A new one, for one stream."""


def engine_for(
    bundle: Bundle, device: str, phrases: Phrases | None = None, second_pass: bool = True
) -> Engine:
    match bundle["task"]:
        case "chain":
            from chainlab.recognition.chain.engine import ChainEngine

            return ChainEngine(bundle, device, phrases, second_pass)
        case "ctc" if not phrases:
            from chainlab.recognition.ctc.engine import CtcEngine

            return CtcEngine(bundle, device)
    cure = "grammars and hotwords need a chain model" if phrases else "name a recogniser"
    raise bundle.wrong_task(cure)


def aligner_for(
    bundle: Bundle, device: str, extra_words: Path | None = None, dictionary: Path | None = None
) -> "Aligner":
    from chainlab.acoustics.scores import Acoustics
    from chainlab.alignment.aligner import Aligner

    if bundle["task"] != "chain":
        raise bundle.wrong_task("alignment needs a chain model")
    return Aligner(bundle, Acoustics(bundle, device), extra_words, dictionary)
