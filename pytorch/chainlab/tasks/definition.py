"""What the rest of chainlab asks of a task, so that it never needs to ask which task it is.

A definition is read with every config, so it imports its trainer, engine and exporters only when
they are asked for. Those need torch, which takes seconds to load.
"""

from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from chainlab.errors import InputError

if TYPE_CHECKING:
    from chainlab.alignment.aligner import Aligner
    from chainlab.bundle.manifest import Bundle
    from chainlab.config.data import CorpusConfig
    from chainlab.config.schema import Config
    from chainlab.recognition.recognizer import Engine
    from chainlab.recognition.references import ReferenceRules
    from chainlab.search.phrases import Phrases
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task

Exporter = Callable[[Path, "Bundle | None", Path], None]
"""Takes a checkpoint, the bundle that holds it if there is one, and the path to write."""


class TaskDefinition(ABC):
    name: ClassVar[str]
    """As in `task: NAME`. It also names its extra, and steps/tasks/NAME.sh if it has one."""
    extra_modules: ClassVar[tuple[str, ...]] = ()
    """What it imports from that extra."""
    needs_lexicon: ClassVar[bool] = False
    error_rates: ClassVar[tuple[str, ...]] = ("wer", "cer")
    """What `decode.metric` may be."""
    lm_text_settings: ClassVar[Mapping[str, Any] | None] = None
    """What `lm.text` changes in the defaults. None if the task takes no text."""
    networks_that_tune: ClassVar[tuple[str, ...]] = ()
    """The values of `model.network` under which an encoder's top layers can be fine-tuned."""
    always_reverberates: ClassVar[bool] = False
    """Whether it uses `augment.room_dir` whatever `augment.reverb_share` is."""
    training_inputs: ClassVar[tuple[str, ...]] = ("data", "dev")
    """The options of `chainlab train` that it needs."""
    learned_settings: ClassVar[tuple[str, ...]]
    """The keys, or sections with their dot, that decide what it learns, besides `train.`."""
    unused_settings: ClassVar[tuple[str, ...]] = ()
    """The keys in `train.` that it takes no notice of."""

    def check(self, config: "Config") -> None:
        """Raise ValueError for settings that this task cannot work with."""
        augment = config.augment
        if augment.room_dir and not (augment.reverb_share or self.always_reverberates):
            raise ValueError("augment.room_dir is of no use while reverb_share is 0; try 0.3")
        if config.lm.text and self.lm_text_settings is None:
            raise ValueError(f"the {self.name} task cannot use lm.text; only recognisers can")
        if config.corpus.untranscribed and not self.needs_lexicon:
            raise ValueError("only chain recipes can use corpus.untranscribed")
        is_tunable = config.model.encoder and config.model.network in self.networks_that_tune
        if config.encoder.tuned_layers and not is_tunable:
            raise ValueError("encoder.tuned_layers needs model.encoder and a chain model's tdnnf")
        if config.decode.metric not in self.error_rates:
            problem = f"the {self.name} task has no decode.metric {config.decode.metric}"
            raise ValueError(f"{problem}; choose {' or '.join(self.error_rates)}")

    def encoder_settings(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """What `model.encoder` changes in `defaults`. Empty if the task takes no encoder."""
        return {}

    def needs_spectra(self, given: Mapping[str, Any]) -> bool:
        """Whether the `given` settings name a network that cannot take an encoder's frames."""
        return False

    def suggest_settings(self, corpus: "CorpusConfig") -> dict[str, Any]:
        """Defaults that suit the user's own corpus."""
        return {}

    @abstractmethod
    def trainer(self, given: Namespace, config: "Config", group: "Group") -> "Task[Any, Any]":
        """`given` has the `training_inputs`, and the training's `directory`."""

    def engine(self, bundle: "Bundle", device: str) -> "Engine":
        raise InputError(bundle.path, f"is a model for {self.name}; name a recogniser")

    def engine_for(self, bundle: "Bundle", device: str, phrases: "Phrases") -> "Engine":
        """One that takes a grammar, or hotwords."""
        problem = f"is a model for {self.name}; grammars and hotwords need a chain model"
        raise InputError(bundle.path, problem)

    def reference_rules(self, bundle: "Bundle") -> "ReferenceRules":
        raise InputError(bundle.path, f"is a model for {self.name}; name a recogniser")

    def aligner(self, bundle: "Bundle", extra_words: Path | None, device: str) -> "Aligner":
        raise InputError(bundle.path, f"is a model for {self.name}; alignment needs a chain model")

    def exporters(self) -> Mapping[str, Exporter]:
        """By format."""
        return {}
