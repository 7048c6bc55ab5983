"""A work directory keeps `--set` and `--config` for later runs."""

import json

import pytest

from chainlab.config.loading import write_config
from chainlab.errors import ChainlabError
from chainlab.recipe.remembering import recall
from chainlab.recipe.resolving import Request, resolve
from chainlab.recipe.work_dir import update_files


def start(folder, *assignments, **options):
    config, _, memory = resolve(Request(folder, assignments=assignments, **options))
    for name in (".chainlab", "conf"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    update_files(folder, memory)
    write_config(folder / "conf/resolved.yaml", config)
    return config


def as_released(folder):
    path = folder / ".chainlab/run.json"
    stored = json.loads(path.read_text())
    kept = {key: stored[key] for key in ("recipe", "corpus_dir", "location", "defaults")}
    with_encoder = stored["with_encoder"]["chain"]
    path.write_text(json.dumps(kept | {"encoder_defaults": with_encoder, "version": 1}))


def test_settings_stay_until_they_are_replaced_or_forgotten(tmp_path):
    (more := tmp_path / "more.yaml").write_text("lm: {order: 1}\ntrain: {seed: 4}")
    plain = start(tmp_path)
    first = start(tmp_path, "train.epochs=3", files=[more])
    assert start(tmp_path) == first != plain

    start(tmp_path, "train.epochs=4")
    assert recall(tmp_path).settings == {"lm.order": 1, "train.epochs": 4, "train.seed": 4}
    assert start(tmp_path, forgotten=["train.seed"]).train.seed == plain.train.seed
    assert start(tmp_path, forgotten=["train"]).train == plain.train
    with pytest.raises(ChainlabError, match=r"--forget order: .* lm.order, all"):
        start(tmp_path, forgotten=["order"])
    assert start(tmp_path, forgotten=["all"]) == start(tmp_path) == plain


def test_a_first_run_with_an_encoder_agrees_with_the_second(tmp_path):
    assert start(tmp_path, "model.encoder=openai/whisper-tiny") == start(tmp_path)


def test_a_new_experiment_starts_from_them_and_adds_none(tmp_path):
    start(tmp_path, "train.epochs=3")
    assert start(tmp_path, "lm.order=1", name="a").train.epochs == 3
    assert recall(tmp_path).settings == {"train.epochs": 3}


def test_a_saved_setting_is_left_to_the_config_file(tmp_path):
    start(tmp_path, "train.epochs=3", "lm.order=1")
    start(tmp_path, "train.epochs=4", saves=True)
    assert recall(tmp_path).settings == {"lm.order": 1}


def test_a_path_moves_with_the_work_directory_and_a_mistyped_one_is_not_kept(tmp_path):
    start(tmp_path / "old")
    (tmp_path / "old/words").touch()
    start(tmp_path / "old", f"lexicon.extra_words={tmp_path}/old/words")
    start(tmp_path / "old", f"lexicon.extra_words={tmp_path}/typo", f"lm.text={tmp_path}/typo")
    config = start((tmp_path / "old").rename(tmp_path / "new"))
    assert (config.lexicon.extra_words, config.lm.text) == (tmp_path / "new/words", [])


@pytest.mark.parametrize(
    "given", [{}, {"train.epochs": 3}, {"model.encoder": "openai/whisper-tiny", "train.seed": 2}]
)
def test_a_released_work_directory_keeps_what_it_last_ran_with(tmp_path, given):
    last = start(tmp_path, *(f"{key}={value}" for key, value in given.items()))
    as_released(tmp_path)
    assert start(tmp_path) == last
    assert (recall(tmp_path).settings, recall(tmp_path).trusts_code) == (given, True)


def test_the_screen_says_what_is_remembered(chainlab, tmp_path):
    flags = ("run", "--work-dir", tmp_path, "--stage=8")
    assert "Remembered" not in chainlab(*flags, "--set=train.epochs=3", status=1).out
    assert "Remembered: train.epochs=3 (--forget KEY" in chainlab(*flags, status=1).out
    assert "Remembered" not in chainlab(*flags, "--forget=train.epochs", status=1).out
