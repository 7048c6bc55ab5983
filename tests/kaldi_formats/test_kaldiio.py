"""kaldiio reads what `chainlab infer` writes, and chainlab reads kaldiio's archives."""

import kaldiio
import numpy as np
import pytest

from chainlab.kaldi.archive import read_matrices, write_matrix

MATRICES = {key: np.random.default_rng(0).normal(size=(9, 4)).astype(np.float32) for key in "aé"}


def test_it_reads_ours(tmp_path):
    with (tmp_path / "a.ark").open("wb") as stream:
        for key, matrix in MATRICES.items():
            write_matrix(stream, key, matrix)
    np.testing.assert_equal(dict(kaldiio.load_ark(str(tmp_path / "a.ark"))), MATRICES)


@pytest.mark.parametrize("compression", [None, 2, 3, 5])
def test_we_read_its_own(tmp_path, compression):
    kaldiio.save_ark(str(tmp_path / "a.ark"), MATRICES, compression_method=compression)
    with (tmp_path / "a.ark").open("rb") as stream:
        found = dict(read_matrices(stream, "a.ark"))
    for key, matrix in MATRICES.items():
        np.testing.assert_allclose(found[key], matrix, atol=0.03 if compression else 0)
