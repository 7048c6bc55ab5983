"""The one thing that would most help a chain model, with its command."""

from collections import Counter
from pathlib import Path

from chainlab.config.schema import Config
from chainlab.corpora.text_rules import corpus_rules
from chainlab.lang.lm.symbols import has_subwords, read_vocabulary
from chainlab.lang.pronouncer import recorded_source
from chainlab.lang_building.privacy import MIN_OPEN_VOCABULARY
from chainlab.lang_building.sources import iterate_transcripts

HIGH_UNKNOWN_SHARE = 0.02
# Their spelling says too little of their sounds.
_NEED_A_DICTIONARY = {"ar", "da", "en", "fa", "fr", "ga", "he", "ja", "th", "ur"}
_NOT_RETRAINED = "the network is not trained again"


def advice(data: Path, lang: Path, config: Config) -> str | None:
    """For the run with `data/dev` and the LM in `lang`. None for a few fixed phrases."""
    corpus, vocabulary = data / "local/corpus", read_vocabulary(lang)
    spoken = Counter(word for words in iterate_transcripts(data / "dev/text") for word in words)
    unknown = sum(spoken[word] for word in spoken.keys() - vocabulary) / max(1, spoken.total())
    lacks_words = unknown > HIGH_UNKNOWN_SHARE
    if lacks_words and not config.lm.text:
        lacking = "are rare or new" if has_subwords(lang) else "are not in the vocabulary"
        return (
            f"More text would help most, as {unknown:.1%} of dev's words {lacking}. Give some that "
            f"is like this speech, with --set lm.text=PATH; {_NOT_RETRAINED}."
        )
    if len(vocabulary) < MIN_OPEN_VOCABULARY or config.corpus.name != "custom":
        return None
    if not config.model.encoder:
        return "A pretrained encoder would help most: --set model.encoder=openai/whisper-base"
    language = (corpus_rules(corpus, config.text, ()).language or "").partition("_")[0]
    if language in _NEED_A_DICTIONARY and recorded_source(corpus) == "graphemes":
        return "A pronouncing dictionary would help most: --set lexicon.file=FILE"
    if lacks_words and not has_subwords(lang):
        return (
            f"More text would help most, as {unknown:.1%} of dev's words are not in the "
            f"vocabulary. Add to --set lm.text=PATH; {_NOT_RETRAINED}."
        )
    return (
        "More speech would help most: --set corpus.extra_dirs=DIR, or without transcripts, "
        "--set corpus.untranscribed=DIR"
    )
