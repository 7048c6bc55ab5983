"""A finished work directory is given `lm.text`."""

import shutil

from chainlab.kaldi.tables import read_table
from jobs.processes import succeed
from records import files_in_no_record
from speech import parse_text
from tiny import recipe_command, set_flags


def test_a_text_rebuilds_only_the_lm_and_the_bundle_rescores_as_the_recipe_does(
    tiny_corpus, tiny_run, tmp_path, chainlab
):
    work_dir = shutil.copytree(tiny_run, tmp_path / "copy")
    (text := tmp_path / "my text").write_text("Press 1 for the weather. Goodbye!\n" * 20)
    settings = set_flags(f"lm.text={text}", "lm.graph_ngrams=20", "lexicon.g2p=false")

    screen = succeed(recipe_command(tiny_corpus, work_dir, "--stage=1", *settings), seconds=300)

    redone = {line.split()[0] for line in screen.splitlines() if ": redone" in line}
    # The dictionary is made again for lexicon.g2p, and comes out the same.
    assert redone == {
        "prepare_dict",
        "prepare_grammar",
        "make_graph",
        "decode",
        "score",
        "make_bundle",
    }
    assert files_in_no_record(work_dir) == []
    chain = work_dir / "exp/chain"
    assert "lattice-lmrescore" in (chain / "decode_test/log/decode.1.log").read_text()
    assert "WEATHER" in read_table(chain / "model/lang/words.txt")
    assert (chain / "model/lm/rescoring.lm").exists()
    expected = parse_text((chain / "decode_test/hyp.txt").read_text())
    output, _ = chainlab("transcribe", chain / "model", work_dir / "data/test")
    heard = parse_text(output)
    assert any(expected.values())
    assert sum(heard[key] == words for key, words in expected.items()) >= 0.8 * len(expected)
