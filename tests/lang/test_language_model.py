import gzip

import pytest

from chainlab.lang.dictionary import prepare_dict
from stepping import run_step, step

GRAMMAR = ("prepare_grammar", "corpus", "train", "dict", "lang")
ARPA = """made by hand
\\data\\
ngram 1=5

\\1-grams:
-99 <s>
-0.6\t</s>
-0.6 YES
-0.6 NO
-0.6 NEVER
\\end\\
"""


@pytest.fixture
def work_dir(tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "train/text").write_text("u1 YES YES NO\nu2 YES NO\nu3 YES\n")
    (tmp_path / "lexicon").write_text("YES Y EH S\nNO N OW\nSO S OW\n")
    prepare_dict(tmp_path / "lexicon", tmp_path / "dict", tmp_path / "train/text")
    return tmp_path


def unigrams(lang):
    section = (lang / "lm.arpa").read_text().split("\\1-grams:")[1].split("\\")[0]
    rows = map(str.split, section.strip().splitlines())
    return {row[1]: 10 ** float(row[0]) for row in rows if row[1] != "<s>"}


def test_the_lm_counts_the_text_and_knows_unseen_and_added_words(work_dir):
    (work_dir / "extra").write_text("NOSE N OW S\n")

    step(work_dir, *GRAMMAR, "--set", "lexicon.extra_words=extra")

    p = unigrams(work_dir / "lang")
    assert sum(p.values()) == pytest.approx(1, abs=1e-3)
    assert p["YES"] > p["NO"] > p["SO"] == p["NOSE"] > 0.01
    assert (work_dir / "lang/G.fst").stat().st_size


def test_a_users_arpa_file_compressed_and_saved_on_windows(work_dir):
    (work_dir / "my lm.gz").write_bytes(gzip.compress(ARPA.replace("\n", "\r\n").encode()))

    result = run_step(work_dir, *GRAMMAR, "--set", "lm.arpa=my lm.gz")

    assert result.returncode == 0 and "cannot be recognised (NEVER)" in result.stderr
    assert set(unigrams(work_dir / "lang")) == {"</s>", "YES", "NO", "NEVER"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (ARPA.replace("-0.6 NO", "-0,6 NO"), "lm:9: expected a log probability"),
        (ARPA.removesuffix("\\end\\\n"), "cut short"),
        (ARPA.lower(), "is the case the same"),
    ],
    ids=["comma", "truncated", "case"],
)
def test_a_faulty_arpa_file(work_dir, text, complaint):
    (work_dir / "lm").write_text(text)
    result = run_step(work_dir, *GRAMMAR, "--set", "lm.arpa=lm")
    assert result.returncode == 1 and complaint in result.stderr
