import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from chainlab.errors import InputError
from chainlab.kaldi.archive import read_matrices, read_matrix, write_matrix
from egs.kaldi_egs import kaldi

MATRIX = np.random.default_rng(0).normal(3, 10, (30, 6)).astype(np.float32)


def encode(**matrices):
    stream = io.BytesIO()
    for key, matrix in matrices.items():
        write_matrix(stream, key, matrix)
    return stream.getvalue()


def decode(content):
    return dict(read_matrices(io.BytesIO(content), "feats.ark"))


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(arrays(st.sampled_from(["f4", "f8"]), array_shapes(min_dims=2, max_dims=2)))
def test_what_is_written_is_read_back(matrix):
    read = decode(encode(plain=matrix, 転置=matrix.T))
    np.testing.assert_array_equal(read["plain"], matrix, strict=True)
    np.testing.assert_array_equal(read["転置"], matrix.T, strict=True)
    assert read["plain"].flags.writeable


@pytest.mark.parametrize(("method", "kind"), [(2, b"CM "), (3, b"CM2 "), (5, b"CM3 ")])
def test_decompresses_as_kaldi_does(method, kind):
    options = ["--compress=true", f"--compression-method={method}"]
    compressed = kaldi("copy-feats", *options, "ark:-", "ark:-", stdin=encode(a=MATRIX))
    assert compressed.startswith(b"a \0B" + kind)
    expected = decode(kaldi("copy-feats", "ark:-", "ark:-", stdin=compressed))
    np.testing.assert_allclose(decode(compressed)["a"], expected["a"], atol=2e-5, strict=True)


@pytest.mark.parametrize("compress", ["true", "false"])
def test_an_empty_matrix_passes_through_kaldi(compress):
    archive = encode(empty=MATRIX[:0], next=MATRIX)
    read = decode(kaldi("copy-feats", f"--compress={compress}", "ark:-", "ark:-", stdin=archive))
    assert {key: value.shape for key, value in read.items()} == {"empty": (0, 0), "next": (30, 6)}


@pytest.mark.parametrize("binary", ["true", "false"])
def test_reads_a_matrix_file(tmp_path, binary):
    content = encode(a=MATRIX).removeprefix(b"a ")
    kaldi("copy-matrix", f"--binary={binary}", "-", tmp_path / "lda.mat", stdin=content)
    np.testing.assert_allclose(read_matrix(tmp_path / "lda.mat"), MATRIX, rtol=1e-5)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (" [\n 1 2\n 3 ]\n", "lda.mat:3: this row has 1 columns, the first has 2"),
        (" [\n 1 two ]\n", "lda.mat:2: .*numbers"),
        (" [\n 1 2\n", "not a Kaldi matrix"),
        (None, "cannot be read: No such file"),
    ],
)
def test_a_bad_matrix_file_is_explained(tmp_path, text, complaint):
    if text:
        (tmp_path / "lda.mat").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_matrix(tmp_path / "lda.mat")


def test_every_truncation_is_an_error():
    content = encode(key=MATRIX[:2])
    for size in range(1, len(content)):
        with pytest.raises(InputError, match=r"feats\.ark, byte \d+: .*truncated"):
            decode(content[:size])


def test_a_text_archive_is_named_as_such():
    with pytest.raises(InputError, match="text archive"):
        decode(b"a  [\n 1 2 ]\n")


@pytest.mark.parametrize("key", ["", "two words", "line\n"])
def test_a_key_is_one_word(key):
    with pytest.raises(ValueError, match="one word"):
        write_matrix(io.BytesIO(), key, MATRIX)
