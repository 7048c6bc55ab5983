"""Compiles a decoding graph from a lang directory that stage 1 wrote."""

from pathlib import Path

from chainlab.files.text import read_entries
from chainlab.kaldi.fst import read_transducer, write_const_transducer
from chainlab.search.compiler import compile_graph
from chainlab.search.phone_graph import Hmms
from chainlab.search.word_spans import phone_places


def compile_hclg(lang: Path, chain: Path, target: Path) -> None:
    """Write `target`, from the lexicon and grammar of `lang` and the tree of `chain`."""
    rows = (line.split()[1:] for _, line in read_entries(lang / "phones/align_lexicon.int"))
    lexicon = [(int(word), tuple(map(int, phones))) for word, *phones in rows if word != "0"]
    hmms = Hmms(chain / "0.trans_mdl", chain / "tree", lang / "phones/optional_silence.int")
    grammar = read_transducer(lang / "G.fst")
    write_const_transducer(target, compile_graph(grammar, lexicon, hmms, phone_places(lang)))
