from dataclasses import astuple, replace

import numpy as np
import pytest

from chainlab.errors import InputError
from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.fst import NO_STATE, read_fst
from chainlab.kaldi.merged_fst import split_merged_fst
from egs.kaldi_egs import kaldi
from lfmmi.synthetic import acceptor, cyclic, fst_text

FST = cyclic(np.random.default_rng(0), states=6, num_pdfs=3, extra_arcs=9)


def compiled(text, *options):
    return kaldi("fstcompile", "--keep_state_numbering", *options, stdin=text.encode())


def read(content):
    return read_fst(BinaryReader(content, "den.fst"))


def test_reads_what_openfst_writes():
    np.testing.assert_equal(astuple(read(compiled(fst_text(FST)))), astuple(FST))


def test_symbol_tables_are_skipped(tmp_path):
    table = tmp_path / "symbols.txt"
    table.write_text("".join(f"{label} {label}\n" for label in range(4)))
    options = [f"--isymbols={table}", f"--osymbols={table}", "--keep_isymbols", "--keep_osymbols"]
    np.testing.assert_equal(astuple(read(compiled(fst_text(FST), *options))), astuple(FST))


def test_an_empty_fst_has_no_start():
    fst = read(compiled(""))
    assert (fst.start, fst.num_states, fst.num_arcs) == (NO_STATE, 0, 0)


@pytest.mark.parametrize("option", ["--fst_type=const", "--arc_type=log"])
def test_other_kinds_are_refused_with_the_cure(option):
    with pytest.raises(InputError, match=r"den\.fst, byte 0: .*fstconvert"):
        read(compiled(fst_text(FST), option))


def test_damage_is_refused():
    content = compiled("0 1 1 1\n1 0 2 2\n")
    for size in range(len(content)):
        with pytest.raises(InputError, match="truncated"):
            read(content[:size])
    for target in (2, -1):
        with pytest.raises(InputError, match="leads outside"):
            read(content[:-4] + np.int32(target).tobytes())
    with pytest.raises(InputError, match="NaN"):
        read(content[:-8] + np.float32("nan").tobytes() + content[-4:])
    with pytest.raises(InputError, match="no binary FST"):
        read(b"0 1 1 1\n")


# Two sequences of one frame. The first ends in state 1 at a cost of 2, or in state 2 at none.
MERGED = acceptor(
    [(0, 1, 0, 0), (0, 2, 1, 0), (1, 3, 2, 3), (1, 3, 3, 6), (2, 3, 2, 1), (2, 3, 3, 4)],
    [np.inf, np.inf, np.inf, 0.5],
)


def test_splitting_recovers_the_final_costs():
    first, second = split_merged_fst(MERGED, sequences=2, frames=1)
    expected_first = acceptor([(0, 1, 0, 0), (0, 2, 1, 0)], [np.inf, 2, 0])
    expected_second = acceptor([(0, 1, 2, 1), (0, 1, 3, 4)], [np.inf, 0.5])
    np.testing.assert_equal(astuple(first), astuple(expected_first))
    np.testing.assert_equal(astuple(second), astuple(expected_second))


def test_what_is_not_a_concatenation_is_not_split():
    with pytest.raises(ValueError, match="depend on how"):
        split_merged_fst(replace(MERGED, costs=MERGED.costs**2), sequences=2, frames=1)
    with pytest.raises(ValueError, match="not 3 frames long"):
        split_merged_fst(MERGED, sequences=3, frames=1)
