import re

import pytest

from chainlab.config.loading import flatten, load_config, write_config
from chainlab.config.schedule import parse_schedule
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from prerequisites import ROOT


@pytest.fixture
def load(tmp_path):
    def load(text, *assignments):
        path = tmp_path / "my.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config([path], assignments)

    return load


def test_the_trainers_defaults():
    train = Config().train
    assert (train.lr_decay, train.clip_value) == (0.4, 5.0)


def test_set_wins_over_the_file_and_leaves_its_other_keys(load):
    train = load("train:\n  epochs: 3\n  seed: 7\n", "train.epochs=9").train
    assert (train.epochs, train.seed) == (9, 7)


@pytest.mark.parametrize(
    "text",
    [
        "train:\r\n  learning_rate: 0.002\r\n",
        "\ufefftrain:\n\tlearning_rate: 2e-3",
        "train:\n\xa0\xa0learning_rate: '0.002'  # pasted from a chat\n",
        "train.learning_rate: .002\nmodel:\n",
        "---\ntrain: {learning_rate: 2.0e-3}\n".encode("utf-16"),
    ],
)
def test_a_config_as_people_save_it(load, text):
    assert load(text) == load_config(assignments=["train.learning_rate=0.002"])


@pytest.mark.parametrize("value", ["150,110", "[150, 110]", "150 110"])
def test_a_list_in_kaldis_spelling_or_yamls(value):
    assert load_config(assignments=[f"egs.chunk_widths={value}"]).egs.chunk_widths == [150, 110]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            "train:\n  seed: 1\n  epocs: 3",
            ":3: unknown key 'train.epocs'; did you mean 'train.epochs'",
        ),
        ("hidden_dim: 3", ":1: unknown key 'hidden_dim'; did you mean 'model.hidden_dim'"),
        ("\ntrain: {epochs: 0}", ":2: train.epochs: expected greater than or equal to 1, not 0"),
        ("train: {epochs: yes}", ":1: train.epochs: expected a number"),
        ("train: {learning_rate: .nan}", ":1: train.learning_rate: expected a finite number"),
        ("train: 3", ":1: train is a section"),
        ("train: {seed: 1}\ntrain: {seed: 2}", ":2: train.seed is also set at"),
        ("model:\n  kernel_sizes: [3]", ":2: model: there are 1 kernel_sizes and 7"),
        ("gmm: {models: [sat, mono]}", ":1: gmm: models must be mono, then"),
        ("model: {dropout_schedule: '0,0.2,0'}", ":1: model.dropout_schedule: expected START"),
        ("train: [\n", "not valid YAML"),
        ("version: 2", ":1: version: this config is for a newer chainlab"),
        ("train: {seed: !!python/object/apply:os.getpid []}", ":1: not valid YAML"),
        ("#" * 2**21, "1 MiB at most"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_placed_and_explained(load, text, complaint):
    with pytest.raises(ChainlabError, match=f"my.yaml.*{re.escape(complaint)}"):
        load(text)


def test_paths_are_relative_to_the_file_and_taken_as_typed(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    config = load("lm: {arpa: big.arpa}\nmodel: {network: 'own.py:Net'}", "lexicon.file=a #1: [b]")
    assert config.lm.arpa == tmp_path / "big.arpa"
    assert config.model.network == f"{tmp_path}/own.py:Net"
    assert config.lexicon.file == tmp_path.parent / "a #1: [b]"


def test_a_written_config_reads_back_the_same(tmp_path):
    config = load_config(assignments=["model.network=a:B", "model.options.sizes={x: [1, 2]}"])
    write_config(tmp_path / "copy.yaml", config)
    assert load_config([tmp_path / "copy.yaml"]) == config
    assert config.model.options == {"sizes": {"x": [1, 2]}}


def test_a_dropout_schedule():
    assert parse_schedule("0,0@0.2,0.5@0.5,0.1") == ([0, 0.2, 0.5, 1], [0, 0, 0.5, 0.1])
    assert parse_schedule("0.1") == ([0, 1], [0.1, 0.1])


def test_the_manual_lists_exactly_the_keys():
    manual = (ROOT / "docs/configuration.md").read_text()
    listed = set(re.findall(r"^\| `([\w.]+)` \|", manual, re.MULTILINE))
    keys = (
        re.sub(r"^gmm\.(mono|delta|lda_mllt|sat)\.", "gmm.KIND.", key) for key in flatten(Config())
    )
    assert listed == {re.sub(r"phases\.\w+\.", "phases.PHASE.", key) for key in keys}
