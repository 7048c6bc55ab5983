"""`lm.text` for a CTC model."""

import numpy as np
import pytest

from chainlab.config.loading import load_config
from chainlab.errors import InputError
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.lm.unit_table import write_unit_lm
from chainlab.lang_building import of_units
from chainlab.recipe.resolving import Request, resolve
from chainlab.recognition.ctc.paths import collapse
from chainlab.search.prefix_search import PrefixSearch
from chainlab.steps.prepare_units import estimate, write_units
from stepping import step

SETS = {"train": ["the cat sat", "two bad dogs"], "dev": ["the bat sat"], "test": ["a dog"]}
SETTINGS = ("task=ctc", "lm.order=4", "decode={use_lm: true, beam_size: 8}", "text.language=en")


@pytest.fixture
def work_dir(tmp_path):
    for name, lines in SETS.items():
        write_lines(tmp_path / "corpus" / name / "text", (f"{n} {x}" for n, x in enumerate(lines)))
    (tmp_path / "book").write_text("The bat has 2 toes. " * 30)
    return tmp_path


def estimate_in(folder):
    write_units(folder / "corpus/train", folder / "units", "characters")
    config = load_config([], [*SETTINGS, f"lm.text={folder}/book"])
    estimate(folder / "corpus", folder / "corpus/train", folder / "units", config)


@pytest.mark.slow
def test_the_text_decides_between_words_that_sound_alike(work_dir):
    def heard(*more):
        flags = [flag for each in (*SETTINGS, *more) for flag in ("--set", each)]
        step(work_dir, "prepare_units", "corpus/train", "units", "corpus", *flags)
        units = list(read_symbols(work_dir / "units/units.txt"))
        frames = ["t", "h", "e", "<space>", "b c", "a", "t", "<space>"]
        chances = np.array([[unit in each.split() for unit in units] for each in frames]) + 1e-6
        write_unit_lm(work_dir / "units/lm.arpa", units, work_dir / "lm")
        found = collapse(PrefixSearch(8, work_dir / "lm").best_path(np.log(chances), 0.5))
        return units[found[4].unit]

    assert (heard(), heard("lm.text=book")) == ("c", "b")


def test_a_long_text_is_sampled(work_dir, monkeypatch, capsys):
    monkeypatch.setattr(of_units, "_MAX_UNITS", 100)
    estimate_in(work_dir)
    assert "book: 120 units" in capsys.readouterr().out  # six sentences, with their spaces


def test_a_text_in_another_script_is_refused(work_dir):
    (work_dir / "book").write_text("Это другой язык. " * 5)
    with pytest.raises(InputError, match="cannot be spelled in the model's characters"):
        estimate_in(work_dir)


def test_the_text_turns_the_search_on(work_dir):
    given = (f"lm.text={work_dir}/book", "model.encoder=openai/whisper-tiny")
    config = resolve(Request(work_dir, "mandarin_words", assignments=given)).config
    assert config.decode.use_lm and config.decode.beam_size > 1
