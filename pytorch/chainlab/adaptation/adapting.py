"""The steps of an adaptation, in order."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from chainlab.adaptation.fine_tuning import FineTuning
from chainlab.adaptation.language import Language
from chainlab.adaptation.output import filling
from chainlab.adaptation.speech import Speech, errors_of
from chainlab.bundle.manifest import Bundle, write_manifest
from chainlab.config.loading import flatten
from chainlab.config.schema import Config
from chainlab.kaldi.data_dir import Utterance
from chainlab.lang_building.leakage import without_held_out
from chainlab.lang_building.privacy import describe_min_count, min_count_for_adapting
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.recognition.recognizer import Recognizer
from chainlab.recognition.references import ReferenceRules, chain_rules
from chainlab.scoring.error_rate import ErrorCounts
from chainlab.tasks.chain.second_pass_tuning import compare_passes, tune_weights
from chainlab.transcripts.recordings import Recording


@dataclass(frozen=True)
class Request:
    model: Bundle
    output: Path
    words: Path | None
    texts: Sequence[Path]
    config: Config
    """Its corpus, if it names one, is the speech."""
    threads: int


def adapt(request: Request, say: Callable[[str], None]) -> None:
    model, config = request.model, request.config
    language, speech = Language(model, request.words, request.texts), None
    rules = chain_rules(model)._replace(normalise=language.vocabulary.normalise)
    if config.corpus.dir:
        speech = Speech.read(config.corpus, rules)
        for line in speech.account:
            say(line)
        _add_transcripts(language, speech, config.lm.min_count, say)

    inputs = filter(None, [model.path, request.words, *request.texts, config.corpus.dir])
    with filling(request.output, flatten(config), inputs) as output:
        tuning = FineTuning(model, language.vocabulary, config, output.scratch, request.threads)
        if speech:
            output.once("alignment", lambda: tuning.prepare(speech, say))
        output.once("copy", lambda: model.copy_files(output.draft))
        if speech:
            torch.set_num_threads(request.threads)
            output.once("network", lambda: tuning.train(output.draft))
        output.once("language", lambda: language.write(output, say))
        manifest = {key: value for key, value in model.manifest.items() if key != "files"}
        if speech:
            if manifest["precision"] == "int8":  # too little is held out to try that on
                manifest["precision"] = "fp32"
            draft = Bundle(output.draft.absolute(), manifest)
            if "second_pass" in manifest:
                manifest["second_pass"] = _tuned_again(draft, speech, rules, request.threads, say)
            output.once("comparison", lambda: _compare(draft, speech, rules, request, say))
        output.once("manifest", lambda: write_manifest(output.draft, **manifest))


def _tuned_again(
    bundle: Bundle, speech: Speech, rules: ReferenceRules, threads: int, say: Callable[[str], None]
) -> dict[str, Any]:
    """The weights of the second pass. The first has learnt, and deserves more trust than it did."""
    say(f"tuning the second pass on {len(speech.dev)} utterances of dev")
    engine = ChainEngine(bundle, "cpu")
    assert engine.second_pass
    audio = (Recording.of_utterance(each).blocks(bundle["sample_rate"]) for each in speech.dev)
    frames = (engine.frames(np.concatenate([*blocks])) for blocks in audio)
    said = (rules.as_output(each.words) for each in speech.dev)
    trials = list(compare_passes(engine, zip(said, frames, strict=True), threads))
    return asdict(tune_weights(engine.second_pass, trials).weights)


def _compare(
    new: Bundle, speech: Speech, rules: ReferenceRules, request: Request, say: Callable[[str], None]
) -> None:
    is_dev_used = "second_pass" in new.manifest and speech.test
    held_out = speech.test if is_dev_used else speech.held_out
    say(f"recognising the {len(held_out)} utterances that were held out")
    before, after = (_errors(each, held_out, rules, request) for each in (request.model, new))
    say(f"before: {before}\nafter:  {after}")
    if after.errors > before.errors:
        say(
            "warning: the new model is worse on the held-out speech. Keep the old one, or "
            "check the transcripts, add speech, or try --words and --text alone."
        )


def _add_transcripts(
    language: Language, speech: Speech, min_count: int | None, say: Callable[[str], None]
) -> None:
    """The LM is to learn neither the held-out sentences nor those that were said only once."""
    training = [each.words for each in speech.training]
    language.add_transcripts(training)
    *texts, transcripts = language.texts
    held_out = {"held-out": [each.words for each in speech.held_out]}
    min_count = min_count_for_adapting(training, len(language.vocabulary.words), min_count)
    language.texts = [
        *without_held_out(texts, held_out, transcripts, say),
        replace(transcripts, min_count=min_count),
    ]
    if min_count > 1:
        say(describe_min_count(min_count))


def _errors(
    bundle: Bundle, held_out: Sequence[Utterance], rules: ReferenceRules, request: Request
) -> ErrorCounts:
    engine = ChainEngine(bundle, request.config.train.device)
    recognizer = Recognizer(engine, bundle["sample_rate"])
    return errors_of(recognizer, held_out, rules, request.threads)
