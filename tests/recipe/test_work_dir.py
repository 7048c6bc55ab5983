"""Where a run's settings come from."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from chainlab.errors import ChainlabError
from chainlab.recipe import resolving, work_dir
from chainlab.recipe.digests import digest
from chainlab.recipe.record import Record
from prerequisites import ROOT


def noise(seed, samples):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, samples)


def start(folder, recipe=None, corpus=None):
    config, memory = resolving.resolve(resolving.Request(folder, recipe, corpus))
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
    for module in (resolving, work_dir):
        monkeypatch.setattr(module, "ROOT", tmp_path)

    assert start(tmp_path / "work") == before
    assert start(tmp_path / "new", "an4").train.seed == 7


def test_settings_that_left_a_recipes_file_stay_for_a_run_in_its_folder(tmp_path):
    new = start(tmp_path, "an4_enhance").enhance
    memory = work_dir.Memory.read(tmp_path)
    # A run in egs/NAME had no second layer to remember.
    replace(memory, defaults={"task": "chain", "enhance.phases.postnet.steps": 1000}).write(
        tmp_path
    )

    for _ in range(2):
        upgraded = start(tmp_path)
        assert (upgraded.enhance.phases.postnet.steps, upgraded.train.optimiser) == (300, "adamw")
        assert upgraded.enhance.synthetic_share == 0
    assert new.synthetic_share and not new.phases.postnet.steps


def test_an_enhancer_from_before_the_bands_keeps_its_learning_rate_alone(tmp_path):
    new = start(tmp_path, "an4_enhance").enhance
    memory = work_dir.Memory.read(tmp_path)
    stored = memory.defaults | {"enhance.phases.wavenet.learning_rate": 0.001}
    del stored["enhance.wavenet.split_bands"]
    replace(memory, defaults=stored).write(tmp_path)

    for _ in range(2):
        older = start(tmp_path).enhance
        assert (older.phases.wavenet.learning_rate, older.wavenet.split_bands) == (0.002, False)
        assert not older.phases.postnet.steps
    assert new.wavenet.split_bands and new.phases.wavenet.learning_rate != 0.002


def test_an_older_mandarin_run_keeps_its_training(tmp_path):
    new = start(tmp_path, "mandarin_words").train
    stored = {"defaults": {"task": "chain"}, "encoder_defaults": {"train.epochs": 14}}
    replace(work_dir.Memory.read(tmp_path), **stored).write(tmp_path)
    with_encoder = resolving.Request(tmp_path, assignments=["model.encoder=openai/whisper-tiny"])

    for _ in range(2):
        assert resolving.resolve(with_encoder)[0].train.epochs == 42
        older = start(tmp_path).train
        assert (older.optimiser, older.epochs, older.average_last) == ("adamw", 42, 1)
    assert (new.optimiser, new.epochs) == ("muon", 20)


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
    memory = work_dir.Memory.read(work)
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
    earlier = work_dir.Memory.read(work)
    replace(earlier, defaults=earlier.defaults | {"tree.leaves": 77}).write(work)  # older sizing
    moved = corpus.rename(tmp_path / "moved")

    def resolved(corpus, name):
        config, memory = resolving.resolve(resolving.Request(work, corpus_dir=corpus, name=name))
        return config.tree.leaves == 77, config.features.sample_rate, memory.corpus_dir

    assert resolved(moved, None) == resolved(moved, "a") == (True, 16000, str(moved))
    assert resolved(other, "a") == (False, 8000, str(corpus))
