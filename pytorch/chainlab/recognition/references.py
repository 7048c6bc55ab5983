"""How a model would write a transcript, so that its words can be compared with what it heard."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from chainlab.bundle.manifest import Bundle
from chainlab.kaldi.tables import read_symbols, read_table
from chainlab.recognition.ctc.outputs import CtcOutputs
from chainlab.search.decoding_graph import words_file
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import UNKNOWN_WORD, TextRules


class ReferenceRules(NamedTuple):
    normalise: Normaliser
    as_output: Callable[[Sequence[str]], list[str]]
    """From normalised words to those that the model would give, as stage 8 takes them."""
    vocabulary: Container[str] | None


def chain_rules(bundle: Bundle) -> ReferenceRules:
    known = read_symbols(words_file(bundle)).keys()
    hidden = {UNKNOWN_WORD, *read_table(bundle.file("lang/oov.txt"))}
    normalise = Normaliser(bundle.section("text_rules", TextRules), known)
    return ReferenceRules(normalise, lambda words: [w for w in words if w not in hidden], known)


def ctc_rules(bundle: Bundle) -> ReferenceRules:
    tokeniser = bundle.section("network", CtcOutputs).tokeniser
    normalise = Normaliser(bundle.section("text_rules", TextRules))
    return ReferenceRules(normalise, lambda words: tokeniser.join(tokeniser.split(words)), None)


def reference_rules(bundle: Bundle) -> ReferenceRules:
    """Of any recogniser's bundle."""
    return chain_rules(bundle) if bundle.has("graph") else ctc_rules(bundle)
