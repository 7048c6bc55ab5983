"""A graph in two parts, which Vosk composes as it searches: `HCLr.fst` and `Gr.fst`.

They are far smaller than `HCLG.fst`, and Vosk can put a grammar in the place of the second. For
the search to look ahead to the words that a path can still become, OpenFst renumbers the words.
"""

import shutil
import tempfile
from pathlib import Path

from chainlab.bundle.manifest import Bundle
from chainlab.errors import ChainlabError
from chainlab.export.kaldi import write_word_loop
from chainlab.export.kaldi_files import write_grammar, write_lang
from chainlab.files.text import write_lines
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kaldi.programs import find_program
from chainlab.kaldi.tables import read_symbols, read_table

_WORD_BOUNDARIES = "phones/word_boundary.int"
_VOSKS_UNKNOWN_WORD = "[unk]"


def write_lookahead_graph(bundle: Bundle, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch = Path(name)
        (scratch / "model").symlink_to(bundle.path)  # a name that Kaldi cannot misread
        _compile(bundle, scratch)
        (folder / "phones").mkdir(parents=True)
        for part in ("HCLr.fst", "Gr.fst"):
            (scratch / part).replace(folder / part)
        numbers = read_table(scratch / "pairs")
    unknown = read_table(bundle.file("lang/oov.txt"))
    symbols = (
        f"{_VOSKS_UNKNOWN_WORD if word in unknown else word} {numbers[str(number)]}"
        for word, number in read_symbols(bundle.file("lang/words.txt")).items()
        if str(number) in numbers and not word.startswith("#")
    )
    write_lines(folder / "words.txt", ["<eps> 0", *symbols])
    write_lines(folder / "disambig_tid.int", [])  # compile-graph has removed those symbols
    if bundle.has(f"lang/{_WORD_BOUNDARIES}"):
        shutil.copyfile(bundle.file(f"lang/{_WORD_BOUNDARIES}"), folder / _WORD_BOUNDARIES)


def _compile(bundle: Bundle, scratch: Path) -> None:
    converter = Path(find_program("fstconvert")).resolve()
    plugins = converter.parents[1] / "lib/fst"
    if not (plugins / "olabel_lookahead-fst.so").exists():
        raise ChainlabError(
            f"{converter} was built without lookahead FSTs; unset KALDI_ROOT, or export to "
            "vosk-static"
        )
    write_lang(bundle, scratch / "lang")
    write_word_loop(scratch / "lang", float(bundle["insertion_penalty"]), scratch / "loop.txt")
    run_kaldi(["fstcompile", "loop.txt", "loop.fst"], cwd=scratch)
    options = ("--read-disambig-syms=lang/phones/disambig.int", "--self-loop-scale=1")
    sources = ("model/tree", "model/0.trans_mdl", "lang/L_disambig.fst", "loop.fst")
    run_kaldi(["compile-graph", *options, *sources, "HCL.fst"], cwd=scratch)
    convert = ["env", f"LD_LIBRARY_PATH={plugins}", converter, "--fst_type=olabel_lookahead"]
    run_kaldi(
        ["fstarcsort", "--sort_type=olabel", "HCL.fst"],
        [*convert, "--save_relabel_opairs=pairs", "-", "HCLr.fst"],
        cwd=scratch,
    )
    write_grammar(bundle, scratch / "G.fst")
    run_kaldi(
        ["fstrelabel", "--relabel_opairs=pairs", "G.fst"],
        ["fstproject", "--project_type=output"],
        ["fstarcsort"],
        ["fstconvert", "--fst_type=const", "-", "Gr.fst"],
        cwd=scratch,
    )
