"""From `lm.text` and `lm.common_words` to a lang directory's words and language models."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import psutil

from chainlab.config.schema import Config
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_symbols
from chainlab.lang import vocabulary
from chainlab.lang.arpa import END, START
from chainlab.lang.cmudict import cmudict_words
from chainlab.lang.dictionary import Dictionary, describe_unknown
from chainlab.lang.directory import word_symbols
from chainlab.lang.estimation import Mixture, perplexity, word_prior
from chainlab.lang.language_model import NOT_WORDS
from chainlab.lang.leakage import find_leaked
from chainlab.lang.lexicon import write_lexicon
from chainlab.lang.lm_summary import SUMMARY_FILE
from chainlab.lang.lm_text import Progress, Text, read_text, read_transcripts
from chainlab.lang.ngram.const_arpa import write_const_arpa
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.pronouncer import Pronouncer, recorded_source
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import UNKNOWN_WORD
from chainlab.text.stored_rules import corpus_rules

_GUESSED_FILE = "guessed_for_lm.txt"
_MAX_WEIGHTS = 4
_BYTES_PER_WORD_AND_ORDER = 25
_MAX_WORDS = 500_000_000
_MIN_LEAKED_SHARE = 0.01


class TextModel:
    """Given `lang/dict`, it adds words to that. Otherwise they are those of `lang/words.txt`."""

    def __init__(self, corpus: Path, lang: Path, config: Config, progress: Progress) -> None:
        self._corpus, self._lang, self._config, self._progress = corpus, lang, config, progress
        self._dictionary = Dictionary.read(lang / "dict") if (lang / "dict").is_dir() else None
        words = self._dictionary.words if self._dictionary else read_symbols(lang / "words.txt")
        known = set(words).difference(NOT_WORDS)
        rules = corpus_rules(corpus, config.text, known)
        if recorded_source(corpus) == "cmudict":
            known |= cmudict_words(rules)
        self._normalise = Normaliser(rules, known)

    def write(self, training_text: Path) -> None:
        """Write `lm.arpa` for the graph, `G.carpa` for rescoring, and a summary."""
        summary = []
        for line in self._build(read_transcripts(training_text)):
            print(line, file=sys.stderr if line.startswith("warning:") else sys.stdout, flush=True)
            summary.append(line)
        write_lines(self._lang / SUMMARY_FILE, summary)

    def _build(self, transcripts: list[tuple[str, ...]]) -> Iterator[str]:
        lm, texts = self._config.lm, self._read_texts()
        frequencies = vocabulary.word_frequencies(self._normalise) if lm.common_words else {}
        if self._dictionary:
            dictionary, remark = self._add_words(self._dictionary, texts, frequencies)
            numbers = {word: number for number, word in enumerate(word_symbols(dictionary))}
            unknown = UNKNOWN_WORD
        else:
            numbers, remark = read_symbols(self._lang / "words.txt"), ""
            for mark in (START, END):
                numbers.setdefault(mark, max(numbers.values()) + 1)
            unknown = (self._lang / "oov.txt").read_text("utf-8").strip()
        words = numbers.keys() - {*NOT_WORDS, unknown}
        known = {word: numbers[word] for word in (*words, START, END)}
        for text in texts:
            vocabulary.check_known(text, words)
        yield f"vocabulary: {len(words):,} words{remark}"

        # Only the transcripts' unknown words are sounds that the network has learnt.
        training = Text.of("", ([w if w in words else unknown for w in s] for s in transcripts))
        yield from self._leaks(texts, training)
        dev = Text.of("dev", self._held_out("dev"))
        counted = [training.numbered(numbers), *(text.numbered(known) for text in texts)]
        prior = word_prior(numbers, unknown, frequencies)
        mixture = Mixture.estimate(
            counted, dev.numbered(known), prior, numbers[START], lm, self._progress
        )
        for text, weight in zip(texts, mixture.weights[1:], strict=True):
            yield f"{text.name}: {sum(text.counts().values()):,} words, weight {weight:.2f}"
        if spoken := Counter(dev.counts()):
            yield f"dev: {describe_unknown(spoken, words)}"
        for use, model in self._write_models(mixture, numbers):
            fit = f", perplexity {perplexity(model, dev.numbered(known)):.1f} on dev"
            yield f"LM {use}: {model.size:,} n-grams{fit if spoken else ''}"

    def _write_models(
        self, mixture: Mixture, numbers: Mapping[str, int]
    ) -> Iterator[tuple[str, NgramModel]]:
        lm = self._config.lm
        self._progress(0, 0, "writing the language model")
        model = mixture.pruned(lm.graph_ngrams)
        names = {number: word for word, number in numbers.items()}
        symbols = [names.get(number, "") for number in range(max(names) + 1)]
        write_lines(self._lang / "lm.arpa", model.arpa_lines(symbols))
        yield "in the graph", model
        if lm.text and not lm.rescoring_arpa:
            model = mixture.pruned(max(lm.rescoring_ngrams, lm.graph_ngrams))
            write_const_arpa(self._lang / "G.carpa", model, numbers[START], numbers[END])
            yield "for rescoring", model

    def _read_texts(self) -> list[Text]:
        """Each path gets its own weight, unless there are so many that they are one collection."""
        lm, texts = self._config.lm, list[Text]()
        groups = [[path] for path in lm.text] if len(lm.text) <= _MAX_WEIGHTS else [lm.text]
        room = psutil.virtual_memory().total // (_BYTES_PER_WORD_AND_ORDER * max(2, lm.order))
        for paths in groups:
            limit = min(room, _MAX_WORDS) - sum(len(text.tokens) for text in texts)
            texts.append(read_text(paths, self._normalise, limit, self._progress))
        return texts

    def _add_words(
        self, dictionary: Dictionary, texts: Sequence[Text], frequencies: Mapping[str, float]
    ) -> tuple[Dictionary, str]:
        self._progress(0, 0, "pronouncing new words")
        lm, guesses = self._config.lm, self._config.lexicon.g2p is not False
        pronouncer = Pronouncer.for_corpus(
            self._corpus, dictionary, guesses, self._config.lexicon.file
        )
        found = vocabulary.words_of_texts(texts, pronouncer, lm.text_words)
        common = vocabulary.common_words(frequencies, pronouncer, self._normalise, lm.common_words)
        lexicon = sorted({*dictionary.lexicon, *found.entries, *common})
        dictionary = replace(dictionary, lexicon=lexicon)
        dictionary.write(self._lang / "dict")
        if not found.guessed:
            return dictionary, ""
        listed = self._lang / _GUESSED_FILE
        write_lexicon(listed, (each for each in found.entries if each.word in found.guessed))
        return dictionary, f"; {len(found.guessed):,} guessed pronunciations are in {listed}"

    def _leaks(self, texts: Sequence[Text], training: Text) -> Iterator[str]:
        for name in ("dev", "test"):
            held_out = self._held_out(name)
            for text in texts:
                leaked = find_leaked(text, held_out, training)
                if len(leaked) > _MIN_LEAKED_SHARE * len(held_out):
                    yield (
                        f"warning: {text.name} seems to contain {len(leaked)} of the "
                        f"{len(held_out)} {name} transcripts, such as "
                        f"'{' '.join(leaked[0][:8])} ...', so the error rate on {name} is too low"
                    )

    def _held_out(self, name: str) -> list[tuple[str, ...]]:
        path = self._corpus / name / "text"
        return read_transcripts(path) if path.exists() else []
