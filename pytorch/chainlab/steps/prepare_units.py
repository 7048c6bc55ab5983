"""Stage 1 of the CTC task."""

from collections import Counter
from pathlib import Path

from chainlab.config.schema import Config
from chainlab.corpora.text_rules import corpus_rules
from chainlab.errors import InputError
from chainlab.files.text import split_words, write_lines
from chainlab.kaldi.tables import read_symbols, read_table, write_symbols
from chainlab.lang.lm.arpa import plain_lines, read_arpa_words
from chainlab.lang_building.of_units import UnitLmBuilder
from chainlab.lang_building.remarks import SUMMARY_FILE
from chainlab.steps.lib.events import show_progress
from chainlab.text.normalisation import Normaliser
from chainlab.text.units import TOKENISERS

_SHOWN = 8


def write_units(data: Path, target: Path, kind: str) -> None:
    """Write `units.txt`, and warn of transcripts that those units cannot spell."""
    tokeniser = TOKENISERS[kind]
    sentences = [tokeniser.split(split_words(line)) for line in read_table(data / "text").values()]
    units = tokeniser.inventory(unit for sentence in sentences for unit in sentence)
    known = write_symbols(target / "units.txt", units)
    usable = [each for each in sentences if each and all(unit in known for unit in each)]
    print(f"{len(units) - 1} units of {kind}")
    if unknown := Counter(unit for each in sentences for unit in each if unit not in known):
        commonest = " ".join(unit for unit, _ in unknown.most_common(_SHOWN))
        print(
            f"warning: {len(sentences) - len(usable)} of {len(sentences)} transcripts cannot be "
            f"spelled in {kind}, and are not trained on. Write out: {commonest}"
        )


def estimate(corpus: Path, data: Path, units: Path, config: Config) -> None:
    """Write `units/lm.arpa`, from the text of `data` and `lm.text`."""
    spoken = list(read_symbols(units / "units.txt"))[1:]
    normalise = Normaliser(corpus_rules(corpus, config.text, ()))
    builder = UnitLmBuilder(TOKENISERS[config.ctc.units], spoken, config.lm)
    summary = list(builder.write(corpus, data, normalise, units / "lm.arpa", show_progress))
    write_lines(units / SUMMARY_FILE, summary)
    print(*summary, sep="\n")


def copy_arpa(arpa: Path, units: Path) -> None:
    """Copy the user's LM of the units to `units/lm.arpa`."""
    known = read_symbols(units / "units.txt").keys()
    if len(read_arpa_words(arpa) & known) <= len(known) / 2:
        problem = f"lacks most of the units in {units / 'units.txt'}; count those, and not words"
        raise InputError(arpa, problem)
    write_lines(units / "lm.arpa", plain_lines(arpa))
