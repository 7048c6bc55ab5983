"""A CTC model's language model, of its units, from the transcripts and `lm.text`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from chainlab.config.data import LmConfig
from chainlab.errors import InputError
from chainlab.files.text import write_lines
from chainlab.lang.lexicon_fst import EPSILON
from chainlab.lang.lm.arpa import END, START
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.lm.texts import Text
from chainlab.lang_building.leakage import without_held_out
from chainlab.lang_building.mixture import Mixture
from chainlab.lang_building.privacy import choose_min_count, describe_min_count
from chainlab.lang_building.sources import Progress, iterate_transcripts, read_held_out, read_texts
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import UNKNOWN_WORD
from chainlab.text.units import Tokeniser

# Over all texts. A 6-gram of so many takes 2 GB to count.
_MAX_UNITS = 10_000_000
_MIN_SPELLED_SHARE = 0.3


class UnitLmBuilder:
    def __init__(self, tokeniser: Tokeniser, units: Sequence[str], config: LmConfig) -> None:
        """`units` lacks the blank."""
        self._tokeniser, self._config = tokeniser, config
        numbers = {unit: number for number, unit in enumerate([EPSILON, *units, START, END])}
        self._symbols = Symbols(numbers, UNKNOWN_WORD)

    def write(
        self, corpus: Path, data: Path, normalise: Normaliser, target: Path, progress: Progress
    ) -> Iterator[str]:
        """Write the ARPA file, with weights that suit `corpus/dev`. Yields a report's lines."""
        texts, symbols = read_texts(self._config, normalise, progress), self._symbols
        training = Text.of("training", iterate_transcripts(data / "text"))
        held_out, remarks = read_held_out(corpus), list[str]()
        texts = without_held_out(texts, held_out, training, remarks.append)
        yield from remarks
        if (min_count := choose_min_count(data, self._config.min_count)) > 1:
            yield describe_min_count(min_count)

        spelled = [self._spelled(text, _MAX_UNITS // len(texts)) for text in texts]
        for text in spelled:
            self._check_script(text)
        counted = [x.numbered(symbols.known) for x in (self._spelled(training), *spelled)]
        dev = self._spelled(Text.of("dev", held_out["dev"])).numbered(symbols.known)
        mixture = Mixture.estimate(counted, dev, symbols, {}, self._config, min_count, progress)
        model = mixture.pruned(self._config.graph_ngrams)
        write_lines(target, model.arpa_lines(symbols.by_number))

        for text, weight in zip(spelled, mixture.weights[1:], strict=True):
            yield f"{text.name}: {sum(text.counts().values()):,} units, weight {weight:.2f}"
        fit = f", perplexity {model.perplexity(dev):.1f} on dev" if len(dev) else ""
        yield f"LM: {model.size:,} n-grams{fit}"

    def _spelled(self, text: Text, most_units: int = _MAX_UNITS) -> Text:
        """Of a longer text, evenly spaced sentences."""
        size = sum(len(self._tokeniser.split([w])) * n for w, n in text.counts().items())
        step = max(1, -(-size // most_units))
        return Text.of(text.name, map(self._tokeniser.split, text.sentences(step)))

    def _check_script(self, text: Text) -> None:
        counts = text.counts()
        known = sum(count for unit, count in counts.items() if unit in self._symbols.words)
        if known <= _MIN_SPELLED_SHARE * sum(counts.values()):
            problem = f"cannot be spelled in the model's {self._tokeniser.name}"
            raise InputError(text.name, f"{problem}; check its language and script, and text.case")
