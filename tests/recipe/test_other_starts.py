"""Without training a GMM: from a flat start, or from a Kaldi user's own files."""

import shutil

from chainlab import read_egs
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_table
from chainlab.lang.flat_start import guess_phones
from chainlab.lang.phone_sequences import add_random_sentences
from chainlab.training.info import read_epochs
from jobs.processes import succeed
from tiny import recipe_command, set_flags


def test_a_flat_start_learns_from_whole_utterances(tiny_corpus, tiny_run, tmp_path):
    shutil.copytree(tiny_run / "data", tmp_path / "data")
    flags = set_flags("tree.flat_start=true", "tree.leaves=200", "train.minibatch_size=4")

    screen = succeed(recipe_command(tiny_corpus, tmp_path, "--stage=3", *flags), seconds=600)

    assert "a flat start needs no GMM" in screen and "test %WER" in screen
    assert [path.name for path in (tmp_path / "exp").iterdir()] == ["chain"]
    first, last = read_epochs(tmp_path / "exp/chain")
    assert last["objf"] > first["objf"] and last["skipped_sequences"] == 0
    egs = sum(1 for path in tmp_path.glob("exp/chain/egs/cegs.*") for _ in read_egs(path, 1))
    held_out = read_table(tmp_path / "exp/chain/egs/valid_uttlist")
    assert egs == len(read_table(tmp_path / "data/train_sp/text")) - len(held_out)


def test_common_positions_get_their_own_pdfs_and_random_sentences_have_all_words(tmp_path):
    write_lines(tmp_path / "phones/align_lexicon.int", ["0 0 1", "1 1 2 3", "2 2 4 5"])
    write_lines(tmp_path / "phones/optional_silence.int", [1])
    write_lines(tmp_path / "phones/sets.int", ["1", "2 3 4", "5"])
    write_lines(tmp_path / "split/1/text.int", (f"u{number} 1" for number in range(100)))

    guess_phones(tmp_path, tmp_path, 100)
    add_random_sentences(tmp_path, tmp_path, 1.5)

    assert (tmp_path / "phone_sets.txt").read_text().splitlines() == ["1", "2 4", "3", "5"]
    real, made_up = (read_table(tmp_path / name) for name in ("phones.txt", "phones.random.txt"))
    assert (len(real), len(made_up)) == (100, 150)
    assert [any("4 5" in row for row in each.values()) for each in (real, made_up)] == [False, True]


def test_a_lang_directory_and_a_gmm_are_brought_along(tiny_corpus, tiny_run, tmp_path):
    for name in ("local/corpus", "train", "train_sp"):
        shutil.copytree(tiny_run / "data" / name, tmp_path / "data" / name)
    gmm = shutil.copytree(tiny_run / "exp/tri2", tmp_path / "their_gmm")
    (gmm / "cmvn_opts").write_text("--norm-vars=false;\r\n")  # no shell may see its `;`
    own = set_flags(f"lexicon.lang_dir={tiny_run}/data/lang_test", f"gmm.dir={gmm}")

    for first, last in ((1, 1), (3, 4)):
        stages = (f"--stage={first}", f"--stop-stage={last}", "--nj=2")
        succeed(recipe_command(tiny_corpus, tmp_path, *stages, *own), seconds=300)

    assert {path.name for path in (tmp_path / "exp").iterdir()} == {"gmm", "gmm_lats", "chain"}
    for name in ("data/lang_test/G.fst", "exp/chain/den.fst"):
        assert (tmp_path / name).read_bytes() == (tiny_run / name).read_bytes()


def test_lattices_from_elsewhere_are_adopted_for_stage_4(tiny_corpus, tiny_run, tmp_path):
    theirs = shutil.ignore_patterns(".*", "log")
    for name in ("data/lang", "data/train_sp", "exp/tri2_lats"):
        shutil.copytree(tiny_run / name, tmp_path / name, ignore=theirs)

    succeed(recipe_command(tiny_corpus, tmp_path, "--stage=4", "--stop-stage=4"), seconds=300)

    assert (tmp_path / "exp/chain/tree").read_bytes() == (tiny_run / "exp/chain/tree").read_bytes()
