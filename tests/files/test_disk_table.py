import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.errors import ChainlabError
from chainlab.files.disk_table import DiskTable, seeded_sample, sorted_on_disk

# A prefix of another key, a character below the space, an undecoded byte, and each length in UTF-8.
PAIRS = st.lists(st.tuples(st.text("\x01 aé\udc80\uffff😀", max_size=3), st.integers()))
seeded = settings(max_examples=60, deadline=None, derandomize=True)


@seeded
@given(PAIRS)
def test_a_table_is_a_dict_in_the_order_of_its_keys(pairs):
    table, expected = DiskTable(pairs), dict(pairs)

    assert list(table.items()) == sorted(expected.items())
    assert (list(table), len(table), bool(table)) == (sorted(expected), len(expected), bool(pairs))
    assert all(
        key in table and table[key] == table.get(key, None) == expected[key] for key in table
    )
    assert "absent" not in table and table.get("absent", 1) == 1
    with pytest.raises(KeyError):
        table["absent"]


@seeded
@given(PAIRS)
def test_sorting_on_disk_is_stable(pairs):
    assert list(sorted_on_disk(pairs, lambda x: x[0])) == sorted(pairs, key=lambda x: x[0])


@pytest.mark.parametrize("size", [0, 3, 400, 1000])
def test_a_sample_of_a_stream_is_that_of_its_list(size):
    keys = [f"{number:04}" for number in range(1000)]
    assert seeded_sample(iter(keys), 1000, size) == sorted(random.Random(0).sample(keys, size))


def test_a_full_disk_has_a_cure():
    table = DiskTable()
    table._database.execute("PRAGMA max_page_count = 2")
    with pytest.raises(ChainlabError, match=r"disk is full.*TMPDIR"):
        table["key"] = "x" * 10**5


@pytest.mark.parametrize("read", [len, bool, list, lambda table: "key" in table])
def test_a_failure_in_reading_has_that_cure_too(read):
    table = DiskTable([("key", 1)])
    table._database.set_progress_handler(lambda: True, 1)  # which aborts each statement
    with pytest.raises(ChainlabError, match="TMPDIR"):
        read(table)
