from collections import Counter

import pytest

from chainlab.config.loading import load_config
from chainlab.steps.tune_encoder import is_called_for, verdict
from chainlab.tasks.language import evident_language

COMMONEST = {
    "cs": "to se a je na že v si ale tak s jsem co by z jak o ty já už tam do když jako ten mi být "
    "ho od po",
    "de": "der die und in den von zu das mit sich des auf für ist im dem nicht ein eine als "
    "auch es an er hat aus bei sie nach wird",
    # Kinyarwanda, which has no list, shares a few with Swahili. English is the text rules' to see.
    "rw": "mu na ko ku kandi ni muri ya wa no cyangwa ngo uko kuko ari ibyo za cyane kuri "
    "iyo ubwo ariko bya rya nta uyu yo ba we aho",
    "en": "the of and to a in that it is was i for on you he be with as by at have are "
    "this not but had his they from she",
}


@pytest.mark.parametrize(
    ("code", "expected"), [("cs", "cs"), ("de", "de"), ("rw", None), ("en", None)]
)
def test_the_language_is_named_only_if_it_is_evident(code, expected):
    assert evident_language(Counter(COMMONEST[code].split())) == expected


def test_dev_decides_whether_to_tune_and_whether_to_keep(tmp_path):
    for name, rate in {"good": 9, "poor": 26}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "wer").write_text(f"%WER {rate:.2f} [ {rate} / 100 ]")
    good, poor, tuned = (tmp_path / name for name in ("good", "poor", "tuned"))
    auto, always = (
        load_config([], ["model.encoder=x", f"encoder.tuning={x}"]) for x in ("auto", "true")
    )
    assert is_called_for(poor, tuned, auto) and is_called_for(good, tuned, always)
    assert not is_called_for(good, tuned, auto)
    assert verdict(poor, good, auto).endswith("from 26.00 to 9.00, so it is kept")
    assert verdict(good, poor, auto).endswith("left out")
