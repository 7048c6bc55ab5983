import numpy as np
import pytest

from chainlab.errors import InputError
from chainlab.files.arrays import map_arrays, write_arrays

ARRAYS = [np.arange(3, dtype="u1"), np.zeros(0, "f4"), np.ones(50, [("a", "<i4"), ("b", "<f8")])]


def test_arrays_come_back_aligned_and_read_only(tmp_path):
    write_arrays(tmp_path / "file", ARRAYS)
    for found, written in zip(map_arrays(tmp_path / "file"), ARRAYS, strict=True):
        np.testing.assert_array_equal(found, written, strict=True)
        assert found.ctypes.data % 64 == 0 and not found.flags.writeable


@pytest.mark.parametrize("size", [0, 3, 40, 130, 900])
def test_a_file_that_is_cut_short_is_named(tmp_path, size):
    write_arrays(path := tmp_path / "file", ARRAYS)
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match="file: is damaged"):
        map_arrays(path)


def test_python_objects_are_refused(tmp_path):
    np.save(tmp_path / "file.npy", np.array([print] * 9))
    with pytest.raises(InputError, match="is damaged"):
        map_arrays(tmp_path / "file.npy")
