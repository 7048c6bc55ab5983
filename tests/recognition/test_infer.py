import numpy as np

from chainlab.kaldi.archive import read_matrices, write_matrix
from chainlab.kaldi.tables import write_table


def test_a_range_of_rows_in_feats_scp_includes_its_last_as_in_kaldi(chainlab, tiny_run, tmp_path):
    frames = np.random.default_rng(0).normal(0, 10, (20, 40)).astype(np.float32)
    for name, rows in {"all": frames, "cut": frames[3:10]}.items():
        with (tmp_path / name).open("wb") as archive:
            write_matrix(archive, "u", rows)
    places = {"ranged": f"{tmp_path}/all:2[3:9]", "cut": f"{tmp_path}/cut:2"}
    write_table(tmp_path / "feats.scp", places)

    chainlab("infer", tiny_run / "exp/chain", tmp_path, f"ark:{tmp_path}/output")

    with (tmp_path / "output").open("rb") as archive:
        outputs = dict(read_matrices(archive, "output"))
    assert len(outputs["ranged"]) == 3  # six rows would give 2
    np.testing.assert_allclose(outputs["ranged"], outputs["cut"], atol=1e-4)
