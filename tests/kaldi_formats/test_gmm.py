import io

import numpy as np
import pytest
import soundfile

from chainlab.alignment.gmm_edges import GmmEdges
from chainlab.errors import InputError
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.gmm import MonophoneGmm
from jobs.processes import succeed


def test_the_bundles_gmm_scores_audio_as_kaldi_does(kaldi, tiny_run, tmp_path):
    model, generator = tiny_run / "exp/chain/model/monophones.mdl", np.random.default_rng(0)
    samples = generator.normal(0, 0.1, 8000) * np.sin(np.arange(8000) / 300) ** 2 + 0.01
    samples += generator.normal(0, 0.02, 8000)
    soundfile.write(tmp_path / "a.wav", np.pad(samples, (60, 60)), 8000)  # Kaldi centres no frame
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    (tmp_path / "gmm").symlink_to(model)
    pipeline = (
        "compute-mfcc-feats --sample-frequency=8000 --use-energy=false scp:wav.scp ark:mfcc && "
        "compute-cmvn-stats ark:mfcc ark:cmvn && apply-cmvn ark:cmvn ark:mfcc ark:- | "
        "add-deltas ark:- ark:- | gmm-compute-likes gmm ark:- ark:likes"
    )
    succeed(["bash", "-c", pipeline], cwd=tmp_path)
    ((_, expected),) = read_matrices(io.BytesIO((tmp_path / "likes").read_bytes()), "likes")

    gmm = MonophoneGmm.read(model)
    frames = GmmEdges(gmm, {}, 8000).frames(samples.astype(np.float32), 100)

    found = gmm.log_likelihoods(frames, range(len(gmm.weights)))
    np.testing.assert_allclose(np.column_stack([*found.values()]), expected, rtol=0.01)
    with_zeros = GmmEdges(gmm, {}, 8000).frames(np.pad(samples, (0, 80000)), 1100)
    assert abs(with_zeros[:100, 0].mean() - frames[:, 0].mean()) < 20  # or else it would be 80
    assert {len(states) for states in gmm.pdfs.values()} == {3, 5}
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-2000])
    with pytest.raises(InputError, match="is no GMM"):
        MonophoneGmm.read(tmp_path / "cut")
