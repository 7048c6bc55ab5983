"""The chain task: a hybrid recogniser, trained by LF-MMI."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from chainlab.config.chain import needs_mfccs
from chainlab.tasks.definition import Exporter, TaskDefinition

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


class ChainDefinition(TaskDefinition):
    name = "chain"
    needs_lexicon = True
    networks_that_tune = ("tdnnf",)
    lm_text_settings: ClassVar = {}
    training_inputs = ("egs", "den_fst")
    learned_settings = ("model.", "spec_augment.", "loss.")

    def suggest_settings(self, corpus: "CorpusConfig") -> dict[str, Any]:
        from chainlab.tasks.chain.sizing import suggest_settings

        return suggest_settings(corpus)

    def needs_spectra(self, given: Mapping[str, Any]) -> bool:
        return needs_mfccs(given.get("model.network"), given.get("model.input"))

    def encoder_settings(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        from chainlab.tasks.chain.encoder_sizing import settings_with_encoder

        return settings_with_encoder(defaults)

    def trainer(self, given: Namespace, config: "Config", group: "Group") -> "Task[Any, Any]":
        from chainlab.tasks.chain.task import ChainTask

        return ChainTask(given.egs, given.den_fst, given.directory, config, group)

    def engine(self, bundle: "Bundle", device: str) -> "Engine":
        from chainlab.recognition.chain.engine import ChainEngine

        return ChainEngine(bundle, device)

    def engine_for(self, bundle: "Bundle", device: str, phrases: "Phrases") -> "Engine":
        from chainlab.recognition.chain.engine import ChainEngine

        return ChainEngine(bundle, device, phrases)

    def aligner(self, bundle: "Bundle", extra_words: Path | None, device: str) -> "Aligner":
        from chainlab.alignment.aligner import Aligner
        from chainlab.networks.acoustics import Acoustics

        return Aligner(bundle, Acoustics(bundle, device), extra_words)

    def reference_rules(self, bundle: "Bundle") -> "ReferenceRules":
        from chainlab.recognition.references import chain_rules

        return chain_rules(bundle)

    def exporters(self) -> Mapping[str, Exporter]:
        from chainlab.export import kaldi, onnx, vosk

        return {
            "kaldi": kaldi.export,
            "vosk": vosk.export,
            "vosk-static": vosk.export_static,
            "onnx": onnx.export_chain,
        }
