"""CMVN and i-vectors in this process, against Kaldi's programs."""

import io

import numpy as np
import pytest

from chainlab.features.cmvn import normalised
from chainlab.features.ivector_extractor import IvectorExtractor, IvectorStream
from chainlab.features.ivectors import extractor_options
from chainlab.files.archives import unpack
from chainlab.kaldi.archive import read_matrices, read_matrix, write_matrix
from chainlab.kaldi.pipes import run_kaldi
from prerequisites import ROOT


def by_kaldi(folder, frames, *commands):
    with (folder / "frames").open("wb") as archive:
        write_matrix(archive, "x", frames)
    ((_, matrix),) = read_matrices(io.BytesIO(run_kaldi(*commands, cwd=folder)), "")
    return matrix


@pytest.mark.parametrize("options", [[], ["--norm-vars"], ["--norm_vars=true", "--skip-dims=0:2"]])
def test_cmvn_is_kaldis(tmp_path, options):
    frames = np.random.default_rng(0).normal(3, 5, (40, 4)).astype(np.float32)
    statistics = ["compute-cmvn-stats", "ark:frames", "ark:-"]
    apply = ["apply-cmvn", *options, "ark:-", "ark:frames", "ark:-"]
    expected = by_kaldi(tmp_path, frames, statistics, apply)
    np.testing.assert_allclose(normalised(frames, options), expected, atol=1e-5)


@pytest.mark.parametrize("length", [1, 91, 2501])
def test_an_ivector_is_kaldis_whole_or_in_pieces(tmp_path, length):
    """Kaldi's last i-vector is of the last frame whose number is a multiple of 10."""
    unpack(ROOT / "tests/compatibility/stored/2/files.tar.xz", tmp_path)
    folder = tmp_path / "chain/exp/chain/model"
    sums, squares = read_matrix(folder / "ivector/global_cmvn.stats")
    mean, generator = sums[:-1] / sums[-1], np.random.default_rng(length)
    spread = np.sqrt(squares[:-1] / sums[-1] - mean**2)
    frames = generator.normal(mean, spread, (length, len(mean))).astype(np.float32)
    (folder / "spk2utt").write_text("x x\n")
    command = ["ivector-extract-online2", *extractor_options("ivector"), "ark:spk2utt"]
    expected = by_kaldi(folder, frames, [*command, "ark:frames", "ark:-"])[-1]

    extractor = IvectorExtractor(folder / "ivector")
    stream = IvectorStream(extractor)
    *pieces, last = np.split(frames, sorted(generator.integers(0, length, 9)))
    for piece in pieces:
        stream.accept(piece)
    stream.accept(last, is_last=True)

    np.testing.assert_allclose(extractor(frames), expected, atol=2e-3 * np.abs(expected).max())
    np.testing.assert_allclose(stream.ivector, extractor(frames), atol=1e-4)
