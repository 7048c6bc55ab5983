import io
import random
import tarfile

import pytest

from chainlab.errors import ChainlabError
from chainlab.files.archives import unpack
from chainlab.files.download import download, unpack_url
from serving import serving

CONTENT = random.Random(0).randbytes(10_000)


def write_archive(path, *members):
    """Each member is a name, with a type and a target if it is a link."""
    with tarfile.open(path, "w:gz") as tar:
        for name, *link in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = link or (tarfile.REGTYPE, "")
            member.size = 0 if link else len(CONTENT)
            tar.addfile(member, io.BytesIO(CONTENT))


def test_a_file_that_changed_is_not_resumed(tmp_path, monkeypatch):
    (tmp_path / "big").write_bytes(CONTENT)
    with serving(tmp_path, monkeypatch) as site:
        site.bytes_per_request, site.requests_left = 3000, 1
        with pytest.raises(ChainlabError, match="could not download"):
            download(f"{site.url}/big", tmp_path / "copy")
        (tmp_path / "big").write_bytes(CONTENT[::-1])
        site.requests_left = -1
        download(f"{site.url}/big", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == CONTENT[::-1]


def test_an_archive_with_one_byte_changed_is_fetched_again(tmp_path, monkeypatch):
    write_archive(tmp_path / "a.tgz", ["a"])
    (out := tmp_path / "out").mkdir()
    with serving(tmp_path, monkeypatch) as site:
        site.damaged_replies = 2
        with pytest.raises(ChainlabError, match="arrived damaged"):
            unpack_url(f"{site.url}/a.tgz", out)
        assert not any(out.iterdir())
        site.damaged_replies = 1
        unpack_url(f"{site.url}/a.tgz", out)
    assert (out / "a").read_bytes() == CONTENT


def test_links_within_an_archive_are_kept(tmp_path):
    links = ["c/soft", tarfile.SYMTYPE, "../b/a"], ["hard", tarfile.LNKTYPE, "b/a"]
    write_archive(tmp_path / "a.tgz", ["b/a"], *links)
    unpack(tmp_path / "a.tgz", tmp_path / "out")
    assert {(tmp_path / "out" / name).read_bytes() for name in ("c/soft", "hard")} == {CONTENT}


@pytest.mark.parametrize(
    "members", [[["../escaped"]], [["up", tarfile.SYMTYPE, ".."], ["up/escaped"]]]
)
def test_nothing_is_unpacked_outside_the_folder(tmp_path, members):
    write_archive(tmp_path / "a.tgz", *members)
    with pytest.raises(ChainlabError, match="leads outside"):
        unpack(tmp_path / "a.tgz", tmp_path / "out")
    assert not (tmp_path / "escaped").exists()
