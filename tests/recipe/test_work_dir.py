"""Where a run's settings come from."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from chainlab.config.loading import load_config, write_config
from chainlab.errors import ChainlabError
from chainlab.recipe import defaults, resolving, work_dir
from chainlab.recipe.digests import digest
from chainlab.recipe.record import Record
from prerequisites import ROOT


def noise(seed, samples):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, samples)


def start(folder, recipe=None, corpus=None):
    config, _, memory = resolving.resolve(resolving.Request(folder, recipe, corpus))
    (folder / ".chainlab").mkdir(parents=True, exist_ok=True)
    work_dir.update_files(folder, memory)
    return config


def test_the_work_directorys_config_lies_over_the_recipes(tmp_path):
    (tmp_path / "config.yaml").write_text("train: {epochs: 99}")
    config = start(tmp_path, "an4")
    assert (config.train.epochs, config.corpus.name) == (99, "an4")


def test_an_upgrade_of_the_recipe_changes_no_run(tmp_path, monkeypatch):
    before = start(tmp_path / "work", "an4")
    shutil.copytree(ROOT / "local", tmp_path / "local")
    (tmp_path / "egs/an4").mkdir(parents=True)
    (tmp_path / "egs/an4/config.yaml").write_text("train: {seed: 7}")
    for module in (defaults, resolving, work_dir):
        monkeypatch.setattr(module, "ROOT", tmp_path)

    assert start(tmp_path / "work") == before
    assert start(tmp_path / "new", "an4").train.seed == 7


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("local", "egs/an4"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("data", "exp"))
    for module in (defaults, resolving, work_dir):
        monkeypatch.setattr(module, "ROOT", tmp_path)
    return tmp_path


def test_a_run_in_the_recipes_folder_keeps_its_own_copy(checkout, chainlab):
    folder, flags = checkout / "egs/an4", ("run", "--recipe=an4", "--stage=8")
    shipped = (folder / "config.yaml").read_text()
    chainlab(*flags, "--set=train.seed=5", "--save", status=1)
    assert (folder / "config.yaml").read_text() == shipped
    before = start(folder)

    (folder / "config.yaml").write_text(shipped.replace("epochs: 15", "epochs: 3"))

    assert "config.local.yaml" in chainlab(*flags, status=1).out
    assert "has changed" not in chainlab(*flags, status=1).out
    assert start(folder) == before and before.train.seed == 5


def test_a_released_run_in_the_recipes_folder_outlives_a_change_of_the_recipe(checkout):
    folder = checkout / "egs/an4"
    (folder / "conf").mkdir()
    (folder / ".chainlab").mkdir()
    last = load_config([folder / "config.yaml"], ["train.epochs=9", "tree.leaves=77"])
    write_config(folder / "conf/resolved.yaml", last)
    released = {"recipe": "an4", "corpus_dir": None, "location": str(folder), "version": 1}
    (folder / ".chainlab/run.json").write_text(json.dumps(released | {"defaults": {}}))
    (folder / "config.yaml").write_text("corpus: {name: an4}\ntrain: {optimiser: muon}")

    assert start(folder) == start(folder) == last


def test_the_resolved_config_says_where_each_value_comes_from(tmp_path, chainlab):
    (tmp_path / "config.yaml").write_text("\nlm: {order: 2}")
    flags = ("run", "--work-dir", tmp_path, "--stage=8")
    chainlab(*flags, "--set=train.seed=5", status=1)
    odd = "model.options={a: [1, 'x # y'], b: \"two\\nlines\"}"
    chainlab(*flags, "--set=model.network=own.py:Net", "--set", odd, status=1)

    text = (tmp_path / "conf/resolved.yaml").read_text()
    for origin, line in (
        (f"{tmp_path}/config.yaml:2", "order: 2"),
        ("remembered from an earlier run", "seed: 5"),
        ("the recipe", "sample_rate: 8000"),
        ("--set model.options", "options:"),
        ("default", "clip_value: 5.0"),
    ):
        assert re.search(rf"# {re.escape(origin)}.*\n +{line}\n", text), line
    options = load_config([tmp_path / "conf/resolved.yaml"]).model.options
    assert options == {"a": [1, "x # y"], "b": "two\nlines"}


@pytest.mark.parametrize("recipe", ["prompts", "an4", "aishell", "mini_librispeech"])
def test_a_recipes_network_for_spectra_gives_way_to_an_encoders(tmp_path, recipe):
    def resolved(*assignments):
        encoder = ("model.encoder=openai/whisper-tiny", *assignments)
        return resolving.resolve(resolving.Request(tmp_path, assignments=encoder))[0]

    plain = start(tmp_path, recipe)
    config = resolved("model.bottleneck_dim=96")

    assert (config.model.network, config.model.input) == ("tdnnf", "batch_norm")
    assert (config.model.hidden_dim, config.model.bottleneck_dim) == (256, 96)
    assert not config.ivectors.dim and config.tree == plain.tree
    with pytest.raises(ChainlabError, match="batch_norm"):
        resolved("model.input=lda")


def test_sizes_follow_the_corpus_until_there_is_a_tree(tmp_path):
    corpus, work = tmp_path / "corpus", tmp_path / "work"
    corpus.mkdir()

    def chosen_rate(rate):
        for number in range(12):
            soundfile.write(corpus / f"{number}.wav", noise(number, rate), rate)
            (corpus / f"{number}.txt").write_text("a")
        return start(work, "custom", corpus).features.sample_rate

    assert [chosen_rate(16000), chosen_rate(8000)] == [16000, 8000]
    (work / "exp/chain").mkdir(parents=True)
    (work / "exp/chain/den.fst").touch()
    assert chosen_rate(16000) == 8000


def test_only_a_new_work_directory_gets_the_new_text_rules(tmp_path):
    corpus, work = tmp_path / "corpus", tmp_path / "work"
    corpus.mkdir()
    for number in range(12):
        soundfile.write(corpus / f"{number}.wav", noise(number, 8000), 8000)
        (corpus / f"{number}.txt").write_text("a")

    def chosen(config):
        return config.text.rules, config.lexicon.g2p

    assert chosen(start(tmp_path / "default")) == (3, None)
    assert chosen(start(work, "custom", corpus)) == chosen(start(work)) == (3, True)
    memory = work_dir.StoredDefaults.read(work)
    del memory.defaults["text.rules"], memory.defaults["lexicon.g2p"]
    memory.write(work)
    assert chosen(start(work)) == (1, None)


def test_a_colon_in_the_work_directory_is_refused(tmp_path):
    with pytest.raises(ChainlabError, match="has a colon"):
        start(tmp_path / "10:30")


def test_a_moved_corpus_keeps_its_sizes_and_another_is_one_experiments_own(tmp_path):
    corpus, other, work = (tmp_path / name for name in ("corpus", "other", "work"))
    for folder, rate in ((corpus, 16000), (other, 8000)):
        folder.mkdir()
        for number in range(12):
            soundfile.write(folder / f"{number}.wav", noise(number, rate), rate)
            (folder / f"{number}.txt").write_text("a")
    start(work, "custom", corpus)
    Record(inputs={str(corpus): digest(corpus)}).write(work / "data/local/corpus/.custom_data.json")
    (work / "exp/chain").mkdir(parents=True)
    (work / "exp/chain/den.fst").touch()
    earlier = work_dir.StoredDefaults.read(work)
    replace(earlier, defaults=earlier.defaults | {"tree.leaves": 77}).write(work)  # older sizing
    moved = corpus.rename(tmp_path / "moved")

    def resolved(corpus, name):
        config, _, memory = resolving.resolve(resolving.Request(work, corpus_dir=corpus, name=name))
        return config.tree.leaves == 77, config.features.sample_rate, memory.corpus_dir

    assert resolved(moved, None) == resolved(moved, "a") == (True, 16000, str(moved))
    assert resolved(other, "a") == (False, 8000, str(corpus))
