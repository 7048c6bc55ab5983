"""Gives a chain bundle another lexicon and LM, and compiles its graph, with no work directory."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from chainlab.files.text import read_entries, write_lines
from chainlab.kaldi.pipes import run_kaldi
from chainlab.lang.directory import rewrite_word_tables
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import BACKOFF, EPSILON
from chainlab.lang.lm.arpa import END, START
from chainlab.lang.lm.symbols import Symbols
from chainlab.lang.ngram.const_arpa import write_const_arpa
from chainlab.lang.ngram.model import NgramModel
from chainlab.lang.ngram.pruning import history_frequencies, prune, pruning_losses

GRAPH_NGRAMS = 250_000
"""Fewer than a recipe's graph has, since the user waits. The rest rescore the lattices."""


def read_lexicon_of(lang: Path) -> list[Pronunciation]:
    """With the phones as the model has them, which may be marked by their place in the word."""
    rows = (line.split() for _, line in read_entries(lang / "phones/align_lexicon.txt"))
    return [Pronunciation(word, tuple(phones)) for word, _, *phones in rows if word != EPSILON]


def write_graphs(
    bundle: Path, lexicon: Sequence[Pronunciation], model: NgramModel, say: Callable[[str], None]
) -> None:
    """`model` numbers its words as `Symbols.of_lexicon` does. The phones stay as they are."""
    lang, graph = bundle / "lang", bundle / "graph"
    say(f"compiling a lexicon of {len(lexicon):,} pronunciations")
    rewrite_word_tables(lang, lexicon)
    for name in ("L", "L_disambig"):
        tables = ("--isymbols=phones.txt", "--osymbols=words.txt")
        sort = ["fstarcsort", "--sort_type=olabel", "-", f"{name}.fst"]
        run_kaldi(["fstcompile", *tables, f"{name}.txt"], sort, cwd=lang)
        (lang / f"{name}.txt").unlink()

    say(f"compiling a language model of {model.size:,} n-grams")
    _write_language_models(lang, model)

    say("compiling the decoding graph")
    graph.mkdir(exist_ok=True)
    options = ("--read-disambig-syms=lang/phones/disambig.int", "--self-loop-scale=1.0")
    inputs = ("tree", "0.trans_mdl", "lang/L_disambig.fst", "lang/G.fst")
    run_kaldi(["compile-graph", *options, *inputs, "graph/HCLG.fst"], cwd=bundle)
    shutil.copyfile(lang / "words.txt", graph / "words.txt")
    shutil.copytree(lang / "phones", graph / "phones", dirs_exist_ok=True)


def _write_language_models(lang: Path, model: NgramModel) -> None:
    symbols = Symbols.read(lang)
    start, end = symbols.numbers[START], symbols.numbers[END]
    (lang / "G.carpa").unlink(missing_ok=True)
    if model.size > GRAPH_NGRAMS:
        write_const_arpa(lang / "G.carpa", model, start, end)
        losses = pruning_losses(model, history_frequencies(model, start, end))
        model = prune(model, losses, GRAPH_NGRAMS)
    with tempfile.TemporaryDirectory(dir=lang.absolute()) as scratch:
        write_lines(arpa := Path(scratch, "lm.arpa"), model.arpa_lines(symbols.by_number))
        options = (f"--disambig-symbol={BACKOFF}", "--read-symbol-table=words.txt")
        run_kaldi(["arpa2fst", *options, arpa.relative_to(lang.absolute()), "G.fst"], cwd=lang)
