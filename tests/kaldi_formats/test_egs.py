import struct
from dataclasses import astuple

import numpy as np
import pytest

from chainlab.errors import InputError
from chainlab.kaldi.binary import BinaryReader
from chainlab.kaldi.egs import Shape, read_example
from egs.kaldi_egs import NUM_PDFS, random_egs, write_egs


def first_example(archive):
    return archive.read_bytes().partition(b"\0B")[2]


def read(content):
    return read_example(BinaryReader(content, "egs.ark"))


@pytest.mark.parametrize("unconstrained", [False, True])
def test_reads_every_field(tmp_path, unconstrained):
    (eg,) = random_egs([6], ivector_dim=2, unconstrained=unconstrained, weight=0.5)
    (chunk,) = read(first_example(write_egs(tmp_path / "egs.ark", [eg])))
    assert chunk.shape == Shape(6, 3, 4, 3, feat_dim=5, ivector_dim=2, num_pdfs=NUM_PDFS)
    assert chunk.weight == 0.5
    np.testing.assert_array_equal(chunk.features(4, 3), eg.features)
    np.testing.assert_array_equal(chunk.features(1, 0), eg.features[3:-3])
    np.testing.assert_array_equal(chunk.ivector, eg.ivector)
    np.testing.assert_array_equal(chunk.deriv_weights, eg.deriv_weights)
    np.testing.assert_equal(astuple(chunk.numerator), astuple(eg.numerator))


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize(("frames", "left"), [(1, 4), (5, 4), (60, 130)])
def test_a_merged_example_comes_apart(tmp_path, frames, left, compress):
    egs = random_egs([frames] * 4, left=left, ivector_dim=2)
    chunks = read(first_example(write_egs(tmp_path / "egs.ark", egs, merge=4, compress=compress)))
    tolerance = 0.05 if compress else 0
    for chunk, eg in zip(chunks, egs, strict=True):
        assert chunk.shape[:4] == (frames, 3, left, 3)
        np.testing.assert_allclose(chunk.features(left, 3), eg.features, atol=tolerance)
        np.testing.assert_allclose(chunk.ivector, eg.ivector, atol=tolerance)
        np.testing.assert_array_equal(chunk.deriv_weights, eg.deriv_weights)
        assert sorted(chunk.numerator.labels) == sorted(eg.numerator.labels)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [(b"", [1, 1]), (b"<DW> " + struct.pack("<bi2B", 1, 2, 255, 51), [1, 0.2])],
)
def test_reads_the_layouts_of_older_kaldi(tmp_path, stored, expected):
    content = first_example(write_egs(tmp_path / "egs.ark", random_egs([2])))
    content = content[: content.index(b"<DW2>")] + stored + b"</NnetChainSup> </Nnet3ChainEg> "
    (chunk,) = read(content.replace(b"<End2End> F", b""))
    np.testing.assert_allclose(chunk.deriv_weights, expected)


def test_an_unknown_input_is_named(tmp_path):
    content = first_example(write_egs(tmp_path / "egs.ark", random_egs([2], ivector_dim=2)))
    with pytest.raises(InputError, match=r"inputs \['input', 'speaker'\]"):
        read(content.replace(b"ivector", b"speaker"))


def test_a_label_beyond_the_tree_is_refused(tmp_path):
    (eg,) = random_egs([2])
    eg.numerator.labels[0] = NUM_PDFS + 1
    with pytest.raises(InputError, match=f"to {NUM_PDFS + 1}, not 1 to {NUM_PDFS}"):
        read(first_example(write_egs(tmp_path / "egs.ark", [eg])))


def test_every_truncation_is_an_error(tmp_path):
    content = first_example(write_egs(tmp_path / "egs.ark", random_egs([2, 2]), merge=2))
    for size in range(len(content)):
        with pytest.raises(InputError, match=r"egs\.ark, byte \d+: "):
            read(content[:size])
