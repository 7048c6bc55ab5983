"""Gives a bundle on Whisper's encoder a second pass, if that makes fewer errors on dev."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from chainlab.bundle.decoder import DECODER, TRAINED_FRAMES
from chainlab.bundle.decoder_writing import decoder_shape, language_tokens, write_decoder
from chainlab.bundle.manifest import Bundle
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.features.encoder import HOP, SAMPLE_RATE, WINDOW, Encoder
from chainlab.features.front_end import Frames
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.recognition.references import chain_rules
from chainlab.recognition.second_pass.decoder import ROOT, WhisperDecoder, log_softmax
from chainlab.recognition.second_pass.proposal import propose
from chainlab.recognition.second_pass.weights import Weights
from chainlab.scoring.error_rate import count_errors
from chainlab.tasks.chain.second_pass_tuning import compare_passes, tune_weights
from chainlab.tasks.chain.stored_features import stored_utterances
from chainlab.tasks.front_ends import configured_encoder
from chainlab.transcripts.recordings import Recording

_MAX_UTTERANCES, _MAX_FOR_WHISPER_ALONE, _MAX_FOR_THE_LANGUAGE = 400, 60, 20


def add_second_pass(
    draft: Bundle, config: Config, dev: Path, threads: int, say: Callable[[str], None]
) -> dict[str, Any]:
    """Write the decoder if it is kept, and return its entries for the manifest."""
    if not (config.decode.second_pass and (encoder := configured_encoder(config))):
        return {}
    from chainlab.encoders.decoder import NoDecoder, published_decoder  # it needs torch

    try:
        published = published_decoder(str(config.model.encoder), encoder)
    except NoDecoder as reason:
        say(f"no second pass, as {reason}")
        return {}
    write_decoder(*published, encoder, draft.path)
    language = _language_token(draft, published.folder, dev)
    entries = {DECODER: asdict(decoder_shape(published.folder, language))}
    bundle = _with(draft, **entries, second_pass=asdict(Weights()))

    engine, rules = ChainEngine(bundle, "cpu"), chain_rules(bundle)
    assert engine.second_pass
    said: dict[str, Sequence[str]] = {}

    def utterances() -> Iterator[tuple[Sequence[str], Frames]]:
        for key, words, frames in stored_utterances(dev, _MAX_UTTERANCES):
            said[key] = rules.as_output(words)
            yield said[key], frames

    tuned = tune_weights(engine.second_pass, list(compare_passes(engine, utterances(), threads)))
    first, both = (dict(zip(said, x, strict=True)) for x in (tuned.first_pass, tuned.both_passes))
    before, after = count_errors(said, first), count_errors(said, both)
    is_kept = after.errors < before.errors
    rates = f"from {before.rate:.2f} to {after.rate:.2f}"
    say(f"a second pass takes dev's WER {rates}, so it is {'kept' if is_kept else 'left out'}")
    ours = both if is_kept else first
    say(_beside_whisper(bundle, engine.second_pass.compare.decoder, encoder, dev, said, ours))
    if is_kept:
        return entries | {"second_pass": asdict(tuned.weights)}
    shutil.rmtree(draft.path / DECODER)
    return {}


def _with(bundle: Bundle, **entries: Any) -> Bundle:
    return replace(bundle, manifest={**bundle.manifest, **entries})


def _language_token(draft: Bundle, published: Path, dev: Path) -> int | None:
    """That of the text's language; or if Whisper has no name for it, of what it hears in dev."""
    tokens = language_tokens(published)
    named = (draft["text_rules"]["language"] or "").partition("_")[0]
    if named in tokens or not tokens:
        return tokens.get(named)
    shape, choices = decoder_shape(published, None), list(tokens.values())
    decoder = WhisperDecoder(_with(draft, **{DECODER: asdict(shape)}), "cpu")
    logs = [
        log_softmax(decoder.listen(frames).logits([(ROOT, shape.prompt[:1])])[0, choices])
        for _, _, frames in stored_utterances(dev, _MAX_FOR_THE_LANGUAGE)
    ]
    return choices[int(np.sum(logs, 0).argmax())]


def _beside_whisper(
    bundle: Bundle,
    decoder: WhisperDecoder,
    encoder: Encoder,
    dev: Path,
    said: Mapping[str, Sequence[str]],
    ours: Mapping[str, Sequence[str]],
) -> str:
    """Whisper runs as its makers run it, on 30 s at a time. That is slow, so a sample must do."""
    normalise, width = chain_rules(bundle).normalise, (TRAINED_FRAMES - 1) * HOP + WINDOW
    theirs: dict[str, Sequence[str]] = {}
    try:
        utterances = [each for each in read_data_dir(dev) if each.id in said]
        for each in utterances[:: -(-len(utterances) // _MAX_FOR_WHISPER_ALONE)]:
            samples = np.concatenate([*Recording.of_utterance(each).blocks(SAMPLE_RATE)])
            if len(samples) <= width:
                padded = np.pad(samples, (0, width - len(samples)))[None].astype(np.float32)
                tree = decoder.listen(encoder.network(samples=padded)["frames"][0])
                steps = propose(
                    decoder, tree, [word.lower() for word in said[each.id]], follows_draft=False
                )
                theirs[each.id] = normalise(decoder.decode([step.token for step in steps[:-1]]))
    except ChainlabError as error:
        return f"Whisper alone was not scored: {error}"
    if not theirs:
        return "Whisper alone was not scored, as dev's utterances last over 30 s"
    whisper, own = (
        count_errors({key: said[key] for key in theirs}, x).rate for x in (theirs, ours)
    )
    return f"on {len(theirs)} utterances of dev: Whisper alone {whisper:.2f}, this model {own:.2f}"
