"""The CTC task: a recogniser of letters or syllables, which needs no lexicon and no alignments."""

from argparse import Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from chainlab.tasks.definition import Exporter, TaskDefinition

if TYPE_CHECKING:
    from chainlab.bundle.manifest import Bundle
    from chainlab.config.data import CorpusConfig
    from chainlab.config.schema import Config
    from chainlab.recognition.recognizer import Engine
    from chainlab.recognition.references import ReferenceRules
    from chainlab.training.distributed.group import Group
    from chainlab.training.task import Task


class CtcDefinition(TaskDefinition):
    name = "ctc"
    extra_modules = ("flashlight", "pypinyin")
    error_rates = ("wer", "cer", "uer")
    lm_text_settings: ClassVar = {"decode.use_lm": True, "decode.beam_size": 20}
    learned_settings = ("ctc.", "spec_augment.")
    unused_settings = ("train.long_eg_frames",)

    def check(self, config: "Config") -> None:
        super().check(config)
        if config.features.chooses_front_end:
            raise ValueError(
                "a CTC model's spectra follow from ctc.network; drop features.front_end, "
                "features.dim and features.frame_shift_ms"
            )
        if config.lm.text and not (config.decode.use_lm and config.decode.beam_size > 1):
            raise ValueError("lm.text needs decode.use_lm=true and a decode.beam_size such as 20")
        if config.decode.use_lm and config.lm.order == 1:
            raise ValueError("beam search needs an lm.order of 2 or more")

    def encoder_settings(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        from chainlab.tasks.ctc.sizing import settings_with_encoder

        return settings_with_encoder(defaults)

    def suggest_settings(self, corpus: "CorpusConfig") -> dict[str, Any]:
        from chainlab.tasks.ctc.sizing import suggest_settings

        return suggest_settings(corpus)

    def trainer(self, given: Namespace, config: "Config", group: "Group") -> "Task[Any, Any]":
        from chainlab.tasks.ctc.task import CtcTask

        return CtcTask(given.data, given.dev, config, group)

    def engine(self, bundle: "Bundle", device: str) -> "Engine":
        from chainlab.recognition.ctc.engine import CtcEngine

        return CtcEngine(bundle, device)

    def reference_rules(self, bundle: "Bundle") -> "ReferenceRules":
        from chainlab.recognition.references import ctc_rules

        return ctc_rules(bundle)

    def exporters(self) -> Mapping[str, Exporter]:
        from chainlab.export import onnx

        return {"onnx": onnx.export_ctc}
