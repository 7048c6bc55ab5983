"""From the transcripts, `lm.text` and `lm.common_words` to a lang directory's words and LMs."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from chainlab.config.schema import Config
from chainlab.corpora.text_rules import corpus_rules
from chainlab.errors import ChainlabError
from chainlab.files.text import write_lines
from chainlab.kaldi.fst import write_transducer
from chainlab.lang.cmudict import cmudict_words
from chainlab.lang.dictionary import Dictionary, describe_unknown
from chainlab.lang.lexicon import Pronunciation, read_word_list, write_lexicon
from chainlab.lang.lexicon_fst import BACKOFF
from chainlab.lang.lm.arpa import END, START
from chainlab.lang.lm.given_model import GivenModel
from chainlab.lang.lm.symbols import Symbols, read_vocabulary
from chainlab.lang.lm.texts import Text
from chainlab.lang.ngram.const_arpa import write_const_arpa
from chainlab.lang.ngram.grammar import grammar_fst
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.table import NgramTable
from chainlab.lang.ngram.trie import Indices
from chainlab.lang.pronouncer import Pronouncer, recorded_source
from chainlab.lang_building import vocabulary
from chainlab.lang_building.leakage import without_held_out
from chainlab.lang_building.mixture import Mixture
from chainlab.lang_building.privacy import MIN_OPEN_VOCABULARY, choose_min_count, describe_min_count
from chainlab.lang_building.remarks import SUMMARY_FILE
from chainlab.lang_building.sources import Progress, iterate_transcripts, read_held_out, read_texts
from chainlab.lang_building.subword_choice import MIN_UNKNOWN_SHARE, Subwords, choose_subwords
from chainlab.text.normalisation import Normaliser

_GUESSED_FILE = "guessed_for_lm.txt"


class LmBuilder:
    """Given `lang/dict`, it adds words to that. Otherwise they are those of `lang/words.txt`."""

    def __init__(self, corpus: Path, lang: Path, config: Config, progress: Progress) -> None:
        self._corpus, self._lang, self._config, self._progress = corpus, lang, config, progress
        self._dictionary = Dictionary.read(lang / "dict") if (lang / "dict").is_dir() else None
        known = set(self._dictionary.words) if self._dictionary else read_vocabulary(lang)
        rules = corpus_rules(corpus, config.text, known)
        self._language = rules.language
        self._cmudict = set[str]()
        if recorded_source(corpus) == "cmudict":
            self._cmudict, self._language = cmudict_words(rules), "en"
        self._normalise = Normaliser(rules, known | self._cmudict)
        arpa = config.lm.mixed_arpa
        self._given = GivenModel.read(arpa, self._normalise) if arpa else None
        self._summary: list[str] = []

    def write(self, training_text: Path) -> None:
        """Write `G.fst` and `lm.arpa` for the graph, `G.carpa` for rescoring, and a summary."""
        lm = self._config.lm
        training = Text.of("training", iterate_transcripts(training_text))
        sets = read_held_out(self._corpus)
        texts = read_texts(lm, self._normalise, self._progress)
        texts = without_held_out(texts, sets, training, self._say)
        frequencies = self._word_frequencies() if lm.common_words else {}
        min_count, dev = (
            choose_min_count(training_text.parent, lm.min_count),
            Text.of("dev", sets["dev"]),
        )
        symbols = whole_words = self._choose_words(texts, frequencies)
        parts = [f"{text.name}: {sum(text.counts().values()):,} words" for text in texts]
        spoken = Counter(dev.counts())
        if subwords := self._choose_subwords([training, *texts], dev, symbols, min_count):
            training, dev, *texts = (x.divided(subwords.units) for x in (training, dev, *texts))
            symbols, lm = (
                self._write_lexicon(subwords.lexicon),
                lm.model_copy(update={"order": subwords.order}),
            )
        if min_count > 1:
            self._say(describe_min_count(min_count))

        # Only the transcripts' unknown words are sounds that the network has learnt.
        counted = [training.numbered(symbols.known, symbols.numbers[symbols.unknown])]
        counted += (text.numbered(symbols.known) for text in texts)
        held_out = dev.numbered(symbols.known)
        given = self._given.ngrams(symbols.known, lm.order) if self._given else []
        mixture = Mixture.estimate(
            counted, held_out, symbols, frequencies, lm, min_count, self._progress, given
        )

        if given:
            parts.append(f"{lm.mixed_arpa}: {sum(len(each.words) for each in given):,} n-grams")
        for part, weight in zip(parts, mixture.weights[1:], strict=True):
            self._say(f"{part}, weight {weight:.2f}")
        if spoken:
            self._say(f"dev: {describe_unknown(spoken, whole_words.words)}")
        if subwords:
            chosen = " (chosen on dev)" * (lm.subwords == "auto")
            self._say(
                f"rare and new words are spelt in subword units: lm.subwords={subwords.parts}, "
                f"lm.order={lm.order}{chosen}"
            )
        self._write_models(mixture, symbols, held_out)
        write_lines(self._lang / SUMMARY_FILE, self._summary)

    def _word_frequencies(self) -> dict[str, float]:
        if not (frequencies := vocabulary.word_frequencies(self._language, self._normalise)):
            language = self._language or "null"
            self._say(f"lm.common_words adds none: there is no list for text.language={language}")
        return frequencies

    def _choose_words(self, texts: Sequence[Text], frequencies: Mapping[str, float]) -> Symbols:
        if self._dictionary:
            symbols = self._write_lexicon(
                self._with_new_words(self._dictionary, texts, frequencies)
            )
        else:
            symbols = Symbols.read(self._lang)
        for text in texts:
            vocabulary.check_known(text, symbols.words)
        self._say(f"vocabulary: {len(symbols.words):,} words")
        return symbols

    def _choose_subwords(
        self, texts: Sequence[Text], dev: Text, whole: Symbols, min_count: int
    ) -> Subwords | None:
        lm, lexicon, spoken = self._config.lm, self._config.lexicon, dev.counts()
        unknown = sum(count for word, count in spoken.items() if word not in whole.words)
        if not lm.subwords or (
            lm.subwords == "auto" and unknown <= MIN_UNKNOWN_SHARE * sum(spoken.values())
        ):
            return None
        if not self._dictionary or self._given or recorded_source(self._corpus) != "graphemes":
            if lm.subwords == "auto":
                return None
            needs = "lexicon.source=graphemes, and no lexicon.lang_dir or lm.mixed_arpa"
            raise ChainlabError(f"subword units need {needs}; change those, or set lm.subwords=0")
        if lm.subwords == "auto" and len(texts[0].counts()) < MIN_OPEN_VOCABULARY:
            return None
        self._progress(0, 0, "choosing subword units")
        pronouncer = Pronouncer.for_corpus(self._corpus, self._dictionary, guesses=True)
        kept = set[str]()
        if lexicon.extra_words:
            entries, bare = read_word_list(lexicon.extra_words, self._dictionary.phones)
            kept = {entry.word for entry in entries}.union(*bare.values())
        return choose_subwords(texts, dev, pronouncer, kept, lm, min_count)

    def _write_lexicon(self, lexicon: list[Pronunciation]) -> Symbols:
        assert self._dictionary
        self._dictionary = replace(self._dictionary, lexicon=lexicon)
        self._dictionary.write(self._lang / "dict")
        return Symbols.of(self._dictionary)

    def _with_new_words(
        self, dictionary: Dictionary, texts: Sequence[Text], frequencies: Mapping[str, float]
    ) -> list[Pronunciation]:
        self._progress(0, 0, "pronouncing new words")
        lm, lexicon = self._config.lm, self._config.lexicon
        guesses = lexicon.g2p is not False
        pronouncer = Pronouncer.for_corpus(self._corpus, dictionary, guesses, lexicon.file)
        given = self._given.spellings.keys() if self._given else set[str]()
        word_list = None
        if lm.guessed_words == "confirmed":
            word_list = frequencies or vocabulary.word_frequencies(self._language, self._normalise)
        found = vocabulary.words_of_texts(texts, pronouncer, lm.text_words, given, word_list)
        common = vocabulary.listed_words(frequencies, pronouncer, self._normalise, lm.common_words)
        if found.guessed:
            listed = self._lang / _GUESSED_FILE
            write_lexicon(listed, (each for each in found.entries if each.word in found.guessed))
            self._say(f"guessed how {len(found.guessed):,} word(s) of lm.text sound; see {listed}")
        entries = {*dictionary.lexicon, *found.entries, *common}
        if lm.whole_dictionary:
            rest = sorted(self._cmudict)
            entries.update(vocabulary.listed_words(rest, pronouncer, self._normalise, len(rest)))
        return sorted(entries)

    def _write_models(self, mixture: Mixture, symbols: Symbols, dev: Indices) -> None:
        self._progress(0, 0, "writing the language model")
        lm, numbers = self._config.lm, symbols.numbers
        model = mixture.pruned(lm.graph_ngrams)
        write_lines(self._lang / "lm.arpa", model.arpa_lines(symbols.by_number))
        marks = (numbers[START], numbers[END], numbers[BACKOFF])
        write_transducer(self._lang / "G.fst", grammar_fst(model, *marks))
        self._describe("LM in the graph", model, dev)
        if lm.text and not lm.rescoring_arpa:
            model = mixture.pruned(max(lm.rescoring_ngrams, lm.graph_ngrams))
            table = NgramTable.of_model(model, numbers[START], numbers[END])
            write_const_arpa(self._lang / "G.carpa", table)
            self._describe("LM for rescoring", model, dev)

    def _describe(self, name: str, model: NgramModel, dev: Indices) -> None:
        fit = f", perplexity {model.perplexity(dev):.1f} on dev" if len(dev) else ""
        self._say(f"{name}: {model.size:,} n-grams{fit}")

    def _say(self, line: str) -> None:
        print(line, file=sys.stderr if line.startswith("warning:") else sys.stdout, flush=True)
        self._summary.append(line)
