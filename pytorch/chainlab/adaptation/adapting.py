"""The steps of an adaptation, in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from chainlab.adaptation.fine_tuning import FineTuning
from chainlab.adaptation.language import Language
from chainlab.adaptation.output import filling
from chainlab.adaptation.speech import Speech, errors_of
from chainlab.bundle.manifest import Bundle, write_manifest
from chainlab.config.loading import flatten
from chainlab.config.schema import Config
from chainlab.lang.lm.leakage import describe_leak
from chainlab.lang.lm.texts import Text
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.recognition.recognizer import Recognizer
from chainlab.recognition.references import ReferenceRules, chain_rules
from chainlab.scoring.error_rate import ErrorCounts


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
    torch.set_num_threads(1)  # utterances are done side by side instead
    language, speech = Language(model, request.words, request.texts), None
    rules = chain_rules(model)._replace(normalise=language.vocabulary.normalise)
    if config.corpus.dir:
        speech = Speech.read(config.corpus, rules)
        for line in [*speech.account, *_leaks(language.texts, speech)]:
            say(line)
        language.add_transcripts(each.words for each in speech.training)

    inputs = filter(None, [model.path, request.words, *request.texts, config.corpus.dir])
    with filling(request.output, flatten(config), inputs) as output:
        tuning = FineTuning(model, language.vocabulary, config, output.scratch, request.threads)
        if speech:
            output.once("alignment", lambda: tuning.prepare(speech, say))
        output.once("copy", lambda: output.copy_of(model))
        if speech:
            torch.set_num_threads(request.threads)
            output.once("network", lambda: tuning.train(output.draft))
            torch.set_num_threads(1)
        output.once("language", lambda: language.write(output, say))
        manifest = {key: value for key, value in model.manifest.items() if key != "files"}
        if speech:
            draft = Bundle(output.draft.absolute(), manifest)
            output.once("comparison", lambda: _compare(draft, speech, rules, request, say))
        output.once("manifest", lambda: write_manifest(output.draft, **manifest))


def _compare(
    new: Bundle, speech: Speech, rules: ReferenceRules, request: Request, say: Callable[[str], None]
) -> None:
    say(f"recognising the {len(speech.held_out)} utterances that were held out")
    before, after = (_errors(each, speech, rules, request) for each in (request.model, new))
    say(f"before: {before}\nafter:  {after}")
    if after.errors > before.errors:
        say(
            "warning: the new model is worse on the held-out speech. Keep the old one, or "
            "check the transcripts, add speech, or try --words and --text alone."
        )


def _leaks(texts: Sequence[Text], speech: Speech) -> list[str]:
    training = Text.of("training", (each.words for each in speech.training))
    held_out = [each.words for each in speech.held_out]
    leaks = (describe_leak(text, "held-out", held_out, training) for text in texts)
    return [f"warning: {leak}" for leak in leaks if leak]


def _errors(bundle: Bundle, speech: Speech, rules: ReferenceRules, request: Request) -> ErrorCounts:
    engine = ChainEngine(bundle, request.config.train.device)
    recognizer = Recognizer(engine, bundle["sample_rate"])
    return errors_of(recognizer, speech.held_out, rules, request.threads)
