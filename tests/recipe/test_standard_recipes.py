"""Each standard recipe, on a miniature that espeak-ng speaks, served in the corpus's own layout."""

import gzip
import io
import random
import shutil
import subprocess
import tarfile

import pytest
import soundfile
import soxr

from chainlab.corpora import aishell, mini_librispeech
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_table
from jobs.processes import succeed
from prerequisites import require
from serving import serving
from tiny import recipe_command, set_flags

pytestmark = pytest.mark.slow

MANDARIN = {
    "你好": "n i3 h ao3",
    "北京": "b ei3 j ing1",
    "我们": "uu uo3 m en5",
    "妈": "m a1",
    "马": "m a3",
}
ENGLISH = {"HELLO": "HH AH0 L OW1", "WORLD": "W ER1 L D", "SEVEN": "S EH1 V AH0 N", "GO": "G OW1"}
SHORTENED = set_flags(
    *("features.speeds=1", "gmm.mono.iterations=3", "ivectors={dim: 4, gaussians: 4}"),
    "train={epochs: 25, lr_schedule: cosine, minibatch_size: 8, learning_rate: 0.01}",
    *("model.dropout_schedule=0", "spec_augment={band_masks: 0, time_masks_per_second: 0}"),
    *(
        f"gmm.{kind}={{iterations: 2, leaves: 60, gaussians: 100}}"
        for kind in ("delta", "lda_mllt", "sat")
    ),
)


@pytest.fixture
def speak():
    require(shutil.which("espeak-ng"), "needs espeak-ng")
    generator = random.Random(0)

    def speak(path, lexicon, voice):
        words = " ".join(generator.choices(list(lexicon), k=4))
        wav = subprocess.check_output(["espeak-ng", "-v", voice, "--stdout", words.lower()])
        samples, rate = soundfile.read(io.BytesIO(wav))
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, soxr.resample(samples, rate, 16000).clip(-1, 1), 16000)
        return f"{path.stem} {words}"

    return speak


def pack(archive, folder, name):
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        tar.add(folder / name, name)


def fetch_and_run(module, recipe, tmp_path, monkeypatch):
    """Downloads in this process, where the site can be changed; then gathers what came."""
    with monkeypatch.context() as patch, serving(tmp_path / "site", patch) as site:
        patch.setattr(module, "_SITE", site.url)
        site.bytes_per_request = 500_000
        module.prepare(tmp_path / "prepared")
    for part in (tmp_path / "site/cache/corpora").glob("[!.]*"):
        shutil.copytree(part, tmp_path / "corpus", dirs_exist_ok=True)
    flags = ("--recipe", recipe, "--nj=1", *SHORTENED)
    screen = succeed(recipe_command(tmp_path / "corpus", tmp_path / "work", *flags), seconds=900)
    texts = [read_table(tmp_path / each / "test/text") for each in ("prepared", "work/data")]
    assert texts[0] == texts[1]
    assert float(screen.splitlines()[-1].split()[2]) <= 60  # a guess gets three in four wrong
    return screen


def test_aishell(speak, tmp_path, monkeypatch):
    loose, data, lines = tmp_path / "loose", tmp_path / "data_aishell", []
    for number, name in enumerate(["train"] * 4 + ["dev", "test"], 2):
        folder = f"{name}/S{number:04}"
        for take in range(6):
            path = loose / folder / f"BAC009S{number:04}W{take:04}.wav"
            lines.append(speak(path, MANDARIN, f"cmn+m{number}").replace(" ", "  "))
        pack(data / f"wav/S{number:04}.tar.gz", loose, folder)
    write_lines(data / "transcript/aishell_transcript_v0.8.txt", lines[1:])
    entries = {"SIL": "sil", "<SPOKEN_NOISE>": "sil", **MANDARIN}
    write_lines(tmp_path / "resource_aishell/lexicon.txt", map(" ".join, entries.items()))
    for name in ("data_aishell", "resource_aishell"):
        pack(tmp_path / f"site/{name}.tgz", tmp_path, name)

    screen = fetch_and_run(aishell, "aishell", tmp_path, monkeypatch)

    assert "data/train: 23 utterances" in screen
    assert screen.splitlines()[-1].startswith("test %CER")
    assert "a1 a3\n" in (tmp_path / "work/data/local/dict/nonsilence_phones.txt").read_text()


def test_mini_librispeech(speak, tmp_path, monkeypatch):
    for part, speakers in {"train-clean-5": range(1, 7), "dev-clean-2": [7]}.items():
        for speaker in speakers:
            chapter = tmp_path / f"LibriSpeech/{part}/{speaker}/88"
            paths = [chapter / f"{speaker}-88-{take:04}.flac" for take in range(5)]
            lines = [speak(path, ENGLISH, f"en-us+m{speaker}") for path in paths]
            write_lines(chapter / f"{speaker}-88.trans.txt", lines)
        pack(tmp_path / f"site/31/{part}.tar.gz", tmp_path, f"LibriSpeech/{part}")
    write_lines(tmp_path / "site/11/librispeech-lexicon.txt", map("  ".join, ENGLISH.items()))
    unigrams = "".join(f"-0.8\t{word}\n" for word in ("<s>", "</s>", "<UNK>", *ENGLISH))
    arpa = f"\n\\data\\\nngram 1=7\n\n\\1-grams:\n{unigrams}\n\\end\\\n"
    (tmp_path / "site/11/3-gram.pruned.3e-7.arpa.gz").write_bytes(gzip.compress(arpa.encode()))

    screen = fetch_and_run(mini_librispeech, "mini_librispeech", tmp_path, monkeypatch)

    assert "data/train: 25 utterances" in screen and "data/test: 5 utterances" in screen
    assert screen.splitlines()[-1].startswith("test %WER")
    assert "-0.8\tSEVEN" in (tmp_path / "work/data/lang_test/lm.arpa").read_text()
