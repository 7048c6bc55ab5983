"""The language models of a bundle, which are stored ready to be mapped into memory."""

from pathlib import Path

from chainlab.errors import InputError
from chainlab.kaldi.const_arpa import read_const_arpa
from chainlab.kaldi.fst import Transducer, read_transducer
from chainlab.lang.ngram.flat_grammar import write_flat_grammar
from chainlab.lang.ngram.flat_trie import write_flat_trie
from chainlab.lang.ngram.table import NgramTable

GRAPH_LM, RESCORING_LM, UNIT_LM = "lm/graph.lm", "lm/rescoring.lm", "lm/units.lm"


def write_language_models(bundle: Path, grammar: Transducer, rescoring: NgramTable | None) -> None:
    """`grammar` is the LM that the decoding graph was compiled with."""
    (bundle / GRAPH_LM).parent.mkdir(exist_ok=True)
    write_flat_grammar(bundle / GRAPH_LM, grammar)
    if rescoring:
        write_flat_trie(bundle / RESCORING_LM, rescoring)
    else:
        (bundle / RESCORING_LM).unlink(missing_ok=True)


def import_language_models(fst: Path, const_arpa: Path | None, bundle: Path) -> None:
    """From Kaldi's `G.fst` and `G.carpa`."""
    rescoring = _table_of(const_arpa) if const_arpa else None
    write_language_models(bundle, read_transducer(fst), rescoring)


def _table_of(const_arpa: Path) -> NgramTable:
    try:
        return NgramTable.of_const_arpa(read_const_arpa(const_arpa))
    except (IndexError, ValueError):
        raise InputError(const_arpa, "has a record that lies outside it; make it again") from None
