import pytest

from chainlab.config.loading import flatten, load_config
from chainlab.config.saving import save_settings
from chainlab.config.schema import Config
from chainlab.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "# why\n",
        "# why\ntrain:\n",
        "train:\n  epochs: 2  # why\n",
        "{}  # why\n",
        "{train: {seed: 1}, gmm: {}}  # why",
        "train:\n    seed: 1\n    epochs:\n# why\ngmm:\n  models:\n  - mono\n\nlm: {order: 2}",
        "---\nmodel:\n  dropout_schedule: >-\n    0\n# why\n...\n",
        "train.epochs: 2  # why\r\ngmm.mono: {iterations: 3}\r\n",
        "\ufeff# why\ngmm:\n\tmono.iterations: 3\n",
    ],
)
def test_values_are_replaced_however_they_were_written_and_comments_stay(tmp_path, text):
    (path := tmp_path / "config.yaml").write_text(text)
    save_settings(path, {"train.epochs": 9, "gmm.mono.iterations": 8}, tmp_path)
    config = load_config([path])
    assert (config.train.epochs, config.gmm.mono.iterations) == (9, 8)
    assert "# why" in path.read_text()


def test_only_what_changes_is_rewritten(tmp_path):
    lines = ["lm:", "  text:", "    - a.txt", "  # ours", "  order: 0x3", "train:", "  seed: 1 # é"]
    (path := tmp_path / "config.yaml").write_text("\n".join(lines))
    changes = {"lm.text": ["b, c.txt"], "lm.order": 3, "train.epochs": 2, "model.dim": 8}
    save_settings(path, changes, tmp_path)
    expected = ["lm:", "  text: ['b, c.txt']", *lines[3:], "  epochs: 2", "model:", "  dim: 8"]
    assert path.read_text().splitlines() == expected


def test_a_file_with_an_alias_is_left_alone(tmp_path):
    (path := tmp_path / "config.yaml").write_text(text := "train: {epochs: &n 2, seed: *n}")
    with pytest.raises(InputError, match="alias"):
        save_settings(path, {"train.epochs": 9}, tmp_path)
    assert path.read_text() == text


def test_every_setting_comes_back_and_a_path_inside_follows_a_move(tmp_path):
    (tmp_path / "work/exp/a").mkdir(parents=True)
    odd = {"train.learning_rate": 1e-05, "model.dropout_schedule": "0", "lm.arpa": "/no: #1"}
    settings = flatten(Config()) | odd | {"lexicon.file": f"{tmp_path}/work/on"}
    save_settings(tmp_path / "work/exp/a/a.yaml", settings, tmp_path / "work")
    moved = (tmp_path / "work").rename(tmp_path / "moved")
    loaded = flatten(load_config([moved / "exp/a/a.yaml"]))
    assert loaded == settings | {"lexicon.file": f"{moved}/on"}
