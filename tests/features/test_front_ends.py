import io

import numpy as np
import pytest

from chainlab.audio.reading import FULL_SCALE, encode_wav, to_integers
from chainlab.config.data import FeaturesConfig
from chainlab.errors import ChainlabError
from chainlab.features.log_mel import LogMel
from chainlab.features.mfcc import Mfcc
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.pipes import run_kaldi
from chainlab.models.cepstra import cepstra_to_bands
from chainlab.models.spectra import Spectra
from chainlab.tasks.front_ends import front_end_for

FRONT_ENDS = {
    "mfcc": Mfcc.create(16000, 40, 10),
    "slow mfcc": Mfcc.create(22050, 23, 30),
    "log_mel": LogMel(8000, 24, 20),
    "spectra": Spectra(8000, 20),
}


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, length).astype(np.float32)


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_pieces_of_any_length_give_the_frames_of_the_whole(name):
    front_end, samples = FRONT_ENDS[name], noise(9000)
    (whole,) = front_end.compute([samples])
    cuts = sorted([0, 1, *np.random.default_rng(1).integers(0, len(samples), 8)])

    stream = front_end.stream()
    early = np.concatenate([stream.accept(piece) for piece in np.split(samples, cuts)])

    np.testing.assert_allclose(np.concatenate([early, stream.finish()]), whole, atol=1e-4)
    assert len(early) == (0 if name == "spectra" else len(whole))
    seconds = len(samples) / front_end.sample_rate
    assert whole.shape == (
        pytest.approx(seconds * front_end.frames_per_second, abs=3),
        front_end.dim,
    )


@pytest.mark.parametrize(("rate", "shift"), [(8000, 5), (16000, 10), (22050, 15), (44100, 40)])
def test_log_mel_has_kaldis_frames(rate, shift):
    """As many, and at the same times: loudness rises and falls together in both."""
    bursts = noise(rate) * np.repeat(np.exp(9 * noise(50, seed=1)) / 9, rate // 50)
    utterances = [bursts, bursts[:777], bursts[:10], bursts[:0]]
    kaldi, ours = (list(c.create(rate, 24, shift).compute(utterances)) for c in (Mfcc, LogMel))

    assert [each.shape for each in ours] == [each.shape for each in kaldi]
    loudness = (kaldi[0] @ cepstra_to_bands(24).numpy()).mean(1)
    assert np.corrcoef(loudness, ours[0].mean(1))[0, 1] > 0.98


@pytest.mark.parametrize(
    "options",
    [
        FRONT_ENDS["mfcc"].kaldi_options,
        [],
        ["--snip_edges=false # why", "--window-type=hamming", "--htk-compat", "--frame-shift=20"],
        ["--use-energy=false", "--htk-compat", "--cepstral-lifter=0", "--remove-dc-offset=false"],
        ["--raw-energy=false", "--energy-floor=3e9", "--preemphasis-coefficient=0.5"],
        ["--round-to-power-of-two=false", "--window-type=blackman", "--frame-shift=30"],
    ],
)
def test_mfccs_are_those_of_kaldis_program(tmp_path, options):
    samples = to_integers(noise(9000))
    (tmp_path / "audio").write_bytes(b"x " + encode_wav(samples, 16000))
    (tmp_path / "conf").write_text("\n".join(options))
    command = ["compute-mfcc-feats", "--config=conf", "--dither=0", "ark:audio", "ark:-"]
    ((_, expected),) = read_matrices(io.BytesIO(run_kaldi(command, cwd=tmp_path)), "")

    (ours,) = Mfcc(16000, options).compute([samples / np.float32(FULL_SCALE)])

    np.testing.assert_allclose(ours, expected, atol=2e-3)


def test_the_default_is_what_released_work_directories_have():
    options = "--sample-frequency=22050 --use-energy=false --num-mel-bins=40 --num-ceps=40"
    expected = [*options.split(), "--low-freq=20", "--high-freq=-551"]
    assert front_end_for(FeaturesConfig(sample_rate=22050)).kaldi_options == expected


@pytest.mark.parametrize("rate", [8000, 10240, 16000])
def test_kaldi_computes_as_many_bands_as_are_allowed(rate):
    with pytest.raises(ChainlabError, match=r"features.dim can be at most \d+") as refusal:
        Mfcc.create(rate, 128, 10)
    most = int(str(refusal.value).split()[5])
    assert most > 64
    assert next(Mfcc.create(rate, most, 10).compute([noise(800)])).shape[1] == most


@pytest.mark.parametrize("option", ["--num-ceps=40", "--sample-frequency=8000", "--frame-shift=0"])
def test_options_that_do_not_fit_name_the_bundles_file(tmp_path, option):
    (tmp_path / "mfcc.conf").write_text(option)
    with pytest.raises(ChainlabError, match=f"mfcc.conf.*{option.partition('=')[0]}"):
        Mfcc.restore(16000, {}, tmp_path)
