from dataclasses import replace

import numpy as np
import pytest
import soundfile

from chainlab.data.perturbation import perturb
from chainlab.data.validation import validate
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Segment, Utterance, read_data_dir, write_data_dir


@pytest.fixture
def valid(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(16000), 8000)
    return [Utterance(f"u{n:02}", "s", str(tmp_path / "a.wav"), ("A",)) for n in range(40)]


def validated(tmp_path, utterances):
    write_data_dir(tmp_path / "source", utterances)
    validate(tmp_path / "source", tmp_path / "data", 8000)
    return read_data_dir(tmp_path / "data")


def test_a_few_faults_are_skipped_and_listed(tmp_path, valid, capsys):
    valid[2], valid[6] = replace(valid[2], audio="gone.wav"), replace(valid[6], words=())

    assert len(validated(tmp_path, valid)) == 38

    missing, empty = (tmp_path / "data/skipped.txt").read_text().splitlines()
    assert "wav.scp:3: gone.wav cannot be opened" in missing
    assert "text:7: u06 has an empty transcript" in empty
    assert "warning: skipped 2" in capsys.readouterr().out


def test_many_faults_stop_the_run(tmp_path, valid):
    valid[:3] = [replace(each, audio="gone.wav") for each in valid[:3]]
    with pytest.raises(ChainlabError, match=r"3 of the 40 utterances(.|\n)*wav.scp:1"):
        validated(tmp_path, valid)


def test_a_long_recording_needs_segments(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(601 * 8000), 8000)
    whole = Utterance("u", "s", str(tmp_path / "long.flac"), ("A",))
    with pytest.raises(ChainlabError, match=r"wav.scp:1: .* limit is 600 s; .*`segments`"):
        validated(tmp_path, [whole])

    (part,) = validated(tmp_path, [replace(whole, segment=Segment("long", 599, -1))])
    assert (part.segment, part.duration) == (Segment("long", 599, 601), 2)


def test_perturbed_copies_are_new_speakers_with_scaled_segments(tmp_path, valid):
    validated(tmp_path, [replace(valid[0], segment=Segment("r", 0.9, 1.8))])

    perturb(tmp_path / "data", tmp_path / "copies", 8000, 0.5, 2, 0.9, 1)

    slow, plain = read_data_dir(tmp_path / "copies")
    assert (slow.id, slow.speaker, slow.segment) == ("sp0.9-u00", "sp0.9-s", ("sp0.9-r", 1, 2))
    assert (plain.id, plain.speaker, plain.segment) == ("u00", "s", ("r", 0.9, 1.8))
    assert (tmp_path / "copies/utt2uniq").read_text() == "sp0.9-u00 u00\nu00 u00\n"
