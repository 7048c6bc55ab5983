import json

import numpy as np
import pytest
import soundfile
import torch
from huggingface_hub.utils import filter_repo_objects

from chainlab.encoders import batches
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.store import stored_encoder
from chainlab.encoders.trainable import TrainableEncoder
from chainlab.errors import ChainlabError
from chainlab.features import encoder as front_end
from chainlab.networks.hub import fetch_weights
from features.tiny_encoders import save_tiny

pytestmark = pytest.mark.slow


def noise(samples):
    return np.random.default_rng(0).normal(0, 0.1, samples).astype(np.float32)


def frames(name, samples, layers=None, rate=16000):
    (found,) = PretrainedEncoder(stored_encoder(str(name), layers), rate, "fp32").compute([samples])
    return found


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "cache"))


def test_whisper_on_30_seconds_is_what_transformers_computes():
    import transformers

    name, samples = "openai/whisper-tiny", noise(480_000)
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(name)
    bands = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    encoder = PretrainedEncoder(stored_encoder(name, None), 16000, "fp32")
    padded = np.pad(samples, 200, "reflect")[:-160]  # as its spectra are
    with torch.no_grad():
        expected = transformers.WhisperModel.from_pretrained(name).encoder(bands).last_hidden_state
        torch.testing.assert_close(
            torch.tensor(encoder.network(samples=padded[None])["frames"]),
            expected,
            atol=0.02,
            rtol=0,
        )
    assert encoder.description.licence == "apache-2.0" and len(encoder.description.revision) == 40


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2", "hubert", "wavlm"])
def test_frames_lie_where_those_of_other_front_ends_do(tmp_path, own_cache, kind):
    folder = save_tiny(tmp_path / kind, kind)
    encoder = PretrainedEncoder(stored_encoder(str(folder), 1), 16000, "fp32")
    lengths = [0, 399, 400, 719, 720, 16000]
    shapes = [each.shape for each in encoder.compute(map(noise, lengths))]
    assert shapes == [(count, 16) for count in (0, 0, 1, 1, 2, 49)]
    assert frames(folder, noise(8000), 1, rate=8000).shape == (49, 16)
    assert not np.allclose(frames(folder, noise(800), 1), frames(folder, noise(800), 2))


def test_long_audio_is_encoded_in_pieces_that_meet(tmp_path, own_cache, monkeypatch):
    folder, samples = save_tiny(tmp_path / "model", "whisper"), noise(100_000)
    whole = frames(folder, samples)
    monkeypatch.setattr(front_end, "_LONGEST_PIECE", 70)
    monkeypatch.setattr(front_end, "_MARGIN", 5)
    # The tiny model has no positions, so only what it attends to differs.
    np.testing.assert_allclose(frames(folder, samples), whole, atol=0.15)


def test_what_cannot_be_used_is_named(tmp_path, own_cache):
    folder = save_tiny(tmp_path / "model", "wav2vec2")
    with pytest.raises(ChainlabError, match=r"encoder\.layers is 9, but .* has only 2"):
        stored_encoder(str(folder), 9)
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(ChainlabError, match=r"cannot be used .*download them again"):
        stored_encoder(str(folder), None)
    remote = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(remote))
    with pytest.raises(ChainlabError, match=r"of the type own\. Name one of Whisper"):
        stored_encoder(str(folder), None)
    with pytest.raises(ChainlabError, match="is no folder, and the Hugging Face hub did not"):
        stored_encoder(str(tmp_path / "absent"), None)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("whisper", {}), ("wav2vec2", {}), ("hubert", {"do_stable_layer_norm": True})],
)
def test_an_encoder_that_learns_starts_and_ends_as_its_graph(tmp_path, own_cache, kind, options):
    folder = stored_encoder(str(save_tiny(tmp_path / kind, kind, **options)), None)
    stored, samples = PretrainedEncoder(folder, 16000, "fp32", 2), noise(400 + 24 * 320)
    encoder, given = (
        TrainableEncoder(stored, torch.device("cpu")).eval(),
        torch.tensor(samples)[None],
    )
    (before,) = stored.compute([samples])
    np.testing.assert_allclose(encoder(given)[0].detach(), before, atol=2e-3)

    encoder(given)[..., -1].sum().backward()
    torch.optim.Adam(encoder.parameters(), lr=0.01).step()
    encoder.save(tmp_path / "tuned")
    tuned = PretrainedEncoder(stored_encoder(str(tmp_path / "tuned"), None), 16000, "fp32", 2)
    (after,) = tuned.compute([samples])
    assert not np.allclose(after, before, atol=0.05)
    np.testing.assert_allclose(encoder(given)[0].detach(), after, atol=2e-3)


def test_whisper_in_int8_is_close_to_float_on_real_speech(shared):
    clip = shared / "corpora/librispeech/test/1089/134686/1089-134686-0000.opus"
    samples, folder = (
        soundfile.read(clip, dtype="float32")[0],
        stored_encoder("openai/whisper-tiny", None),
    )
    exact, rounded = (
        next(PretrainedEncoder(folder, 16000, each, 2).compute([samples]))
        for each in ("fp32", "int8")
    )
    assert 0 < np.linalg.norm(rounded - exact) / np.linalg.norm(exact) < 0.1


def test_only_the_weights_that_are_needed_are_fetched(monkeypatch, tmp_path):
    """whisper-large-v3 has a second copy of its weights, in shards of float32."""
    shards = {"a": "model-1-of-2.safetensors", "b": "model-2-of-2.safetensors"}
    others = (
        "model.fp32-1-of-2.safetensors",
        "model.safetensors.index.fp32.json",
        "pytorch_model.bin",
    )
    hub = dict.fromkeys([*shards.values(), *others], "")
    hub["model.safetensors.index.json"] = json.dumps({"weight_map": shards})

    def download(name, revision, allow_patterns):
        assert revision == "e37978b9"
        for file in filter_repo_objects(hub, allow_patterns=allow_patterns):
            (tmp_path / file).write_text(hub[file])
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert [each.name for each in fetch_weights("any", "e37978b9")] == [*shards.values()]
    assert {each.name for each in tmp_path.iterdir()} == hub.keys() - set(others)


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2"])
def test_batches_give_each_utterance_the_frames_that_it_has_alone(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_SECONDS", 3)
    monkeypatch.setattr(batches, "_SORTED_SECONDS", 6)
    monkeypatch.setattr(front_end, "_LONGEST_PIECE", 70)
    monkeypatch.setattr(front_end, "_MARGIN", 5)
    source = "openai/whisper-tiny" if kind == "whisper" else str(save_tiny(tmp_path, kind))
    encoder = PretrainedEncoder(stored_encoder(source, 2), 16000, "fp32")
    lengths = [9000, 0, 399, 400, 559, 560, 721, 60_000, 16_161, 16_000, 3000, 20_000]
    # Each is loudest at its very end, which only a spectrum with padding would hear in full.
    utterances = [noise(length) * np.geomspace(1e-6, 1, length, dtype="f4") for length in lengths]

    together = list(batches.BatchedEncoder(encoder, torch.device("cpu")).compute(utterances))

    for found, alone in zip(together, encoder.compute(utterances), strict=True):
        np.testing.assert_allclose(found, alone, atol=2e-3)
