from chainlab.corpora.custom.holding_out import hold_out
from chainlab.kaldi.data_dir import Utterance


def held_out(speakers):
    sets = {"train": [Utterance(f"u{n}", str(name), "", ()) for n, name in enumerate(speakers)]}
    hold_out(sets)
    return {each.speaker for name in ("dev", "test") for each in sets[name]}


def test_a_speaker_with_much_of_the_data_stays_in_training():
    for main in range(10):
        assert str(main) not in held_out([*range(10)] * 10 + [main] * 100)


def test_added_data_moves_few_speakers_across():
    assert len(held_out(range(500)) - held_out(range(550))) < 10
