import io
import struct
import tracemalloc

import pytest

from chainlab.errors import InputError
from chainlab.kaldi.binary import BinaryReader

CONTENT = b"<Name> caf\xc3\xa9 " + struct.pack("<bibf3h", 4, -7, 4, 0.5, 1, 2, 3)


class Trickle(io.RawIOBase):
    """A pipe at its worst: one byte a read, and no seeking."""

    def __init__(self, content):
        self._bytes = io.BytesIO(content)

    def read(self, size):
        return self._bytes.read(min(size, 1))


@pytest.mark.parametrize("source", [bytes, io.BytesIO, Trickle])
def test_reads_alike_from_memory_files_and_pipes(source):
    reader = BinaryReader(source(CONTENT), "x", offset=100)
    assert not reader.accept(b"<Other> ")
    reader.expect(b"<Name> ")
    assert (reader.token(), reader.int32(), reader.float32()) == ("café", -7, 0.5)
    assert reader.array("<i2", 3).tolist() == [1, 2, 3]
    assert (reader.offset, reader.peek(1)) == (100 + len(CONTENT), b"")


@pytest.mark.parametrize(
    ("content", "read", "complaint"),
    [
        (b"<A> ", lambda reader: reader.expect(b"<B> "), "expected b'<B> ', found b'<A> '"),
        (b"word", BinaryReader.token, "truncated"),
        (b"x" * 10000, BinaryReader.token, "expected a word"),
        (struct.pack("<bq", 8, 1), BinaryReader.int32, "four-byte"),
        (struct.pack("<bi", 4, -1), BinaryReader.count, "size is -1"),
    ],
)
def test_errors_give_the_file_and_offset(content, read, complaint):
    reader = BinaryReader(io.BytesIO(b"ok " + content), "x.ark")
    reader.token()
    with pytest.raises(InputError, match=f"x.ark, byte 3: .*{complaint}"):
        read(reader)


@pytest.mark.parametrize(("count", "complaint"), [(2**25, "found 100"), (2**60, "claims to be")])
def test_an_absurd_size_allocates_little(tmp_path, count, complaint):
    (tmp_path / "small").write_bytes(bytes(100))
    tracemalloc.start()
    with (tmp_path / "small").open("rb") as stream, pytest.raises(InputError, match=complaint):
        BinaryReader(stream, "small").array("f8", count)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**25
