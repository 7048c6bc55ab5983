"""A finished work directory is given `lm.text`."""

import shutil

from chainlab.bundle.manifest import read_manifest
from chainlab.bundle.opening import open_bundle
from chainlab.kaldi.tables import read_table
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.tasks.chain.stored_features import stored_utterances
from jobs.processes import run, succeed
from records import files_in_no_record
from speech import parse_text
from tiny import recipe_command, set_flags


def test_a_text_rebuilds_only_the_lm_and_the_bundle_rescores_as_the_recipe_does(
    tiny_corpus, tiny_run, tmp_path
):
    work_dir = shutil.copytree(tiny_run, tmp_path / "copy")
    (text := tmp_path / "my text").write_text("Press 1 for the weather. Goodbye!\n" * 20)
    settings = set_flags(f"lm.text={text}", "lm.graph_ngrams=20", "lexicon.g2p=false")

    screen = succeed(
        recipe_command(tiny_corpus, work_dir, "--stage=1", "--nj=2", *settings), seconds=300
    )

    redone = {line.split()[0] for line in screen.splitlines() if ": redone" in line}
    # The dictionary is made again for lexicon.g2p, and comes out the same.
    assert redone == {
        "prepare_dict",
        "prepare_grammar",
        "make_graph",
        "draft_bundle",
        "decode",
        "score",
        "make_bundle",
    }
    assert files_in_no_record(work_dir) == []
    chain = work_dir / "exp/chain"
    assert "Language model, continued" in screen and "first_pass" in read_manifest(chain / "model")
    assert "WEATHER" in read_table(chain / "model/lang/words.txt")
    assert (chain / "model/lm/rescoring.lm").exists()
    expected = parse_text((chain / "decode_test/hyp.txt").read_text())
    engine = ChainEngine(open_bundle(chain / "model"), "cpu")
    for key, _, frames in stored_utterances(work_dir / "data/test_hires"):
        words = engine.decode(engine.acoustics.scores_of_frames(frames))
        assert [word.text for word in words] == expected[key]
    assert any(expected.values())


def test_a_failure_of_the_lm_beside_later_stages_stops_the_run(tiny_corpus, tiny_run, tmp_path):
    work_dir = shutil.copytree(tiny_run, tmp_path / "copy")
    (text := tmp_path / "text").write_text("?!\n")
    settings = set_flags(f"lm.text={text}", "lexicon.g2p=false")

    result = run(recipe_command(tiny_corpus, work_dir, "--stage=1", "--nj=2", *settings))

    assert result.returncode == 1 and str(text) in result.stderr
    assert "Stage 6" not in result.stdout
