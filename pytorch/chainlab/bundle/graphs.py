"""Writes a chain bundle's decoding graph and lexicon: compiled anew, or taken from Kaldi's."""

import lzma
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from chainlab.bundle.lexicon import STORED_LEXICON_FST, store_lexicon
from chainlab.bundle.manifest import Bundle
from chainlab.files.folders import visible_files
from chainlab.files.text import read_entries
from chainlab.kaldi.fst import Transducer
from chainlab.kaldi.tables import read_symbols, read_table, write_symbols
from chainlab.kaldi.transitions import Transitions
from chainlab.lang.directory import word_symbols
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import BACKOFF, EPSILON
from chainlab.lang.lm.arpa import END, START
from chainlab.lang.lm.bundled import import_language_models, write_language_models
from chainlab.lang.ngram.grammar import grammar_fst
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.pruning import history_frequencies, prune, pruning_losses
from chainlab.lang.ngram.table import NgramTable
from chainlab.search.compiler import compile_graph
from chainlab.search.decoding_graph import OWN_GRAPH, OWN_WORDS, DecodingGraph
from chainlab.search.phone_graph import Hmms
from chainlab.search.word_spans import phone_places

GRAPH_NGRAMS = 250_000
"""Fewer than a recipe's graph has, which keeps it small. The rest rescore the lattices."""

# These number the words as they were. An export writes them again from the lexicon.
_OUTDATED = (OWN_GRAPH, OWN_WORDS, STORED_LEXICON_FST, "lang/phones/wdisambig_words.int")


def write_graphs(
    bundle: Path, lexicon: Sequence[Pronunciation], model: NgramModel, say: Callable[[str], None]
) -> None:
    """`model` numbers its words as `Symbols.of_lexicon` does. The phones stay as they are."""
    lang, hmms = bundle / "lang", Hmms.of(Bundle(bundle, {}))
    for name in _OUTDATED:
        (bundle / name).unlink(missing_ok=True)
    labels = write_symbols(lang / "words.txt", word_symbols(lexicon))
    pause = Pronunciation(EPSILON, tuple(read_table(lang / "phones/optional_silence.txt")))
    store_lexicon(bundle, (" ".join((word, *way)) for word, way in sorted([pause, *lexicon])))

    say(f"compiling a language model of {model.size:,} n-grams")
    grammar = _write_language_models(bundle, model, labels)

    say(f"compiling the decoding graph, with {len(lexicon):,} pronunciations")
    phones = read_symbols(lang / "phones.txt")
    numbered = [(labels[word], tuple(map(phones.__getitem__, way))) for word, way in lexicon]
    fst = compile_graph(grammar, numbered, hmms, phone_places(lang))
    DecodingGraph.of(fst, list(labels), hmms.transitions).save(bundle)


def import_graphs(graph: Path, lang: Path, bundle: Path, large_lm: Path | None = None) -> None:
    """From Kaldi's graph and lang directories, and a `G.carpa`. `bundle` has its `0.trans_mdl`.

    L_disambig.fst may hold probabilities of pauses and pronunciations, which no other file has. So
    it is kept, for the export to Vosk.
    """
    transitions = Transitions.read(bundle / "0.trans_mdl")
    DecodingGraph.from_kaldi(graph / "HCLG.fst", graph / "words.txt", transitions).save(bundle)
    import_language_models(lang / "G.fst", large_lm, bundle)
    tables = [lang / name for name in ("words.txt", "phones.txt", "oov.txt")]
    tables += (each for each in visible_files(lang / "phones") if each.stem != "align_lexicon")
    for table in tables:
        copy = bundle / "lang" / table.relative_to(lang)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(table, copy)
    if (aligned := lang / "phones/align_lexicon.txt").exists():  # which has each word twice
        store_lexicon(bundle, (" ".join(line.split()[1:]) for _, line in read_entries(aligned)))
    if (fst := lang / "L_disambig.fst").exists():
        (bundle / STORED_LEXICON_FST).write_bytes(lzma.compress(fst.read_bytes(), preset=0))


def _write_language_models(bundle: Path, model: NgramModel, labels: dict[str, int]) -> Transducer:
    """Return the one that is small enough for the graph."""
    start, end = labels[START], labels[END]
    rescoring = None
    if model.size > GRAPH_NGRAMS:
        rescoring = NgramTable.of_model(model, start, end)
        losses = pruning_losses(model, history_frequencies(model, start, end))
        model = prune(model, losses, GRAPH_NGRAMS)
    grammar = grammar_fst(model, start, end, labels[BACKOFF])
    write_language_models(bundle, grammar, rescoring)
    return grammar
