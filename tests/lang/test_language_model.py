import bz2
import gzip
import lzma

import pytest

from chainlab.config.data import LexiconConfig
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.lm.arpa import plain_lines
from chainlab.lang_building.new_words import prepare_dict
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
    prepare_dict(
        tmp_path, tmp_path / "lexicon", tmp_path / "dict", tmp_path / "train/text", LexiconConfig()
    )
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
        (ARPA.replace("</s>", "SO"), "has no </s> among its 1-grams"),
        ("mmap lm format version 5\n\0\0", "is a binary file"),
    ],
    ids=["comma", "truncated", "case", "no end", "binary"],
)
@pytest.mark.slow
def test_a_faulty_arpa_file(work_dir, text, complaint):
    (work_dir / "lm").write_text(text)
    result = run_step(work_dir, *GRAMMAR, "--set", "lm.arpa=lm")
    assert result.returncode == 1 and complaint in result.stderr


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_other_compressions(tmp_path, pack):
    (tmp_path / "plain").write_text(ARPA)
    (tmp_path / "packed").write_bytes(pack(ARPA.encode()))
    assert list(plain_lines(tmp_path / "packed")) == list(plain_lines(tmp_path / "plain"))


def test_a_word_may_have_a_no_break_space(tmp_path):
    (tmp_path / "lm").write_text(ARPA.replace("NEVER", "10\xa0km -0.1"))
    assert "-0.6\t10\xa0km\t-0.1" in plain_lines(tmp_path / "lm")


@pytest.mark.slow
def test_a_word_that_the_rescoring_lm_lacks_costs_only_that_word(work_dir):
    step(work_dir, *GRAMMAR)
    numbers = read_symbols(work_dir / "lang/words.txt")
    (work_dir / "text").write_text(f"u {numbers['YES']} {numbers['SO']}\n")
    (work_dir / "zero").write_text("u 0\n")
    (work_dir / "none").write_text("u\n")

    # SO gets the unknown word's probability, which the lexicon's <UNK> may share, or the rarest's.
    for last, lacking in {"-2 <UNK>": 2, "-2 <unk>": 2.301, "-0.9 NEVER": 0.9}.items():
        (work_dir / "big").write_text(ARPA.replace("-0.6 NEVER", last))
        result = run_step(work_dir, "prepare_rescoring", "lang", "r", "--set=lm.rescoring_arpa=big")
        assert "(SO); they are rescored as rare words" in result.stderr
        costs = run_kaldi(
            ["linear-to-nbest", "ark:none", "ark:text", "ark:zero", "ark:zero", "ark:-"],
            ["lattice-lmrescore-const-arpa", "ark:-", "r/G.carpa", "ark:-"],
            ["nbest-to-linear", "ark:-", "ark:/dev/null", "ark:/dev/null", "ark,t:-"],
            cwd=work_dir,
        )
        assert float(costs.split()[1]) / 2.302585 == pytest.approx(1.2 + lacking, abs=1e-3)
