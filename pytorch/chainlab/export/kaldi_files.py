"""Kaldi's lang directory, `HCLG.fst` and `G.fst`, written again from what a bundle stores."""

import lzma
import shutil
import tempfile
from pathlib import Path

from chainlab.bundle.lexicon import STORED_LEXICON_FST, read_lexicon_of
from chainlab.bundle.manifest import Bundle
from chainlab.files.arrays import damaged
from chainlab.files.folders import visible_files
from chainlab.files.text import write_lines
from chainlab.kaldi.fst import write_transducer
from chainlab.kaldi.transitions import Transitions
from chainlab.lang.directory import rewrite_word_tables, write_align_lexicon
from chainlab.lang.lm.bundled import GRAPH_LM
from chainlab.lang.ngram.flat_grammar import read_grammar
from chainlab.search.decoding_graph import DecodingGraph
from chainlab.search.graph import as_transducer


def write_lang(bundle: Bundle, lang: Path) -> None:
    """The tables of words and phones, and `L_disambig.fst`."""
    (lang / "phones").mkdir(parents=True)
    for path in visible_files(bundle.path / "lang/phones"):  # without modes: it may be read-only
        shutil.copyfile(path, lang / "phones" / path.name)
    for name in ("words.txt", "phones.txt", "oov.txt"):
        shutil.copyfile(bundle.file(f"lang/{name}"), lang / name)
    if bundle.has(STORED_LEXICON_FST):
        write_align_lexicon(lang, read_lexicon_of(bundle))
        (lang / "L_disambig.fst").write_bytes(_unpacked(bundle.file(STORED_LEXICON_FST)))
    else:
        rewrite_word_tables(lang, read_lexicon_of(bundle))


def write_graph(bundle: Bundle, folder: Path) -> None:
    """`HCLG.fst`, its `words.txt` and `phones/`."""
    graph, words, _ = DecodingGraph.load(bundle, Transitions.read(bundle.file("0.trans_mdl")))
    write_lines(folder / "words.txt", (f"{word} {n}" for n, word in enumerate(words) if word))
    write_transducer(folder / "HCLG.fst", as_transducer(graph))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write_lang(bundle, Path(scratch))
        Path(scratch, "phones").rename(folder / "phones")


def write_grammar(bundle: Bundle, path: Path) -> None:
    """`G.fst` as an acceptor, so that its back-offs are epsilons, as rescoring needs them."""
    write_transducer(path, read_grammar(bundle.file(GRAPH_LM)))


def _unpacked(path: Path) -> bytes:
    try:
        return lzma.decompress(path.read_bytes())
    except lzma.LZMAError:
        raise damaged(path) from None
