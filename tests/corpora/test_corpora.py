import random
import shutil
import tarfile
import zlib

import pytest

from chainlab.corpora import aishell, an4, mini_librispeech, prompts
from chainlab.errors import ChainlabError
from chainlab.files.download import download
from chainlab.kaldi.data_dir import read_data_dir
from serving import serving


def read_sets(folder):
    return [read_data_dir(folder / name) for name in ("train", "dev", "test")]


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves a folder as an archive on loopback, to a chainlab with an empty cache."""
    with serving(tmp_path, monkeypatch) as site:

        def publish(module, folder, top):
            with tarfile.open(tmp_path / "corpus.tgz", "w:gz", compresslevel=1) as archive:
                archive.add(folder, top)
            monkeypatch.setattr(module, "_ARCHIVE", f"{site.url}/corpus.tgz")
            return tmp_path / "corpus.tgz"

        yield publish


def test_prompts_are_divided_by_the_checksum_of_their_names(tmp_path):
    prompts.prepare(tmp_path)

    train, dev, test = read_sets(tmp_path)
    assert (len(train), len(dev), len(test)) == (425, 50, 50)
    for remainder, held_out in enumerate((test, dev)):
        assert {zlib.crc32(each.id.encode()) % 5 for each in held_out} == {remainder}
        assert min(len(each.words) for each in held_out) == 3
    lexicon = {line.split()[0] for line in (tmp_path / "lexicon.txt").read_text().splitlines()}
    assert {word for each in dev + test for word in each.words} < lexicon
    assert lexicon < {word for each in train + dev + test for word in each.words}


def test_a_prompts_transcript_is_read_as_it_is_spoken():
    words = prompts.spoken_words("I’m sorry... Press 1, or the # key. [beep]")
    assert " ".join(words) == "I'M SORRY PRESS ONE OR THE POUND KEY"


def test_without_apt_the_prompts_come_from_the_makers(tiny_corpus, publish, monkeypatch):
    archive = publish(prompts, tiny_corpus, ".")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    whole = archive.read_bytes()
    archive.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ChainlabError, match=r"Try again, or unpack .* --corpus-dir"):
        prompts.fetch()

    archive.write_bytes(whole)
    folder = prompts.fetch()
    archive.unlink()

    assert prompts.fetch() == folder
    assert {p.name for p in folder.glob("[!.]*")} == {p.name for p in tiny_corpus.iterdir()}


def test_an4_is_fetched_and_its_dev_set_is_whole_training_speakers(shared, publish, tmp_path):
    publish(an4, shared / "corpora/an4", "an4-master")

    an4.prepare(tmp_path / "data")

    train, dev, test = sets = read_sets(tmp_path / "data")
    assert (len(train) + len(dev), len(test)) == (948, 130)
    assert sum(len(each.words) for each in test) == 773
    speakers = [{each.speaker for each in utterances} for utterances in sets]
    assert [len(each) for each in speakers] == [67, 7, 10]
    assert len(set.union(*speakers)) == 84


def test_a_download_goes_on_from_where_it_broke_off(tmp_path, monkeypatch):
    content = random.Random(0).randbytes(10_000)
    (tmp_path / "big").write_bytes(content)
    with serving(tmp_path, monkeypatch) as site:
        site.bytes_per_request, site.requests_left = 3000, 2
        with pytest.raises(ChainlabError, match="could not download"):
            download(f"{site.url}/big", tmp_path / "copy")
        assert not (tmp_path / "copy").exists()

        site.requests_left = 2
        download(f"{site.url}/big", tmp_path / "copy")

    assert (tmp_path / "copy").read_bytes() == content


@pytest.mark.parametrize("corpus", [aishell, an4, mini_librispeech, prompts])
def test_a_folder_that_is_not_the_corpus(tmp_path, corpus):
    with pytest.raises(ChainlabError, match=f"{tmp_path}.*(holds no|is missing).*; name"):
        corpus.prepare(tmp_path / "data", tmp_path)
