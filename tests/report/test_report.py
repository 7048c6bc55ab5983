import re
import shutil
from html.parser import HTMLParser

import pytest

from chainlab.report.stage_times import read_stage_times
from chainlab.scoring.details import write_details


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data + "\n"


@pytest.fixture
def chain(tiny_run, tmp_path):
    return shutil.copytree(tiny_run / "exp/chain", tmp_path / "<i>chain")


def test_stage_8_writes_a_page_that_needs_nothing_else(tiny_run):
    page = Page(tiny_run / "exp/chain/report.html")
    assert page.tags.count("svg") == 5 and all(link.startswith("#") for link in page.links)
    assert "calibrated" in page.text
    for name in ("dev", "test"):
        assert f"{(tiny_run / f'exp/chain/decode_{name}/wer').read_text().split()[1]}%" in page.text
    assert re.findall(r"^(\d)  \w.*\n\d:\d\d:\d\d$", page.text, re.MULTILINE) == list("012345678")
    assert all(
        seconds > 0 for seconds in read_stage_times(tiny_run / ".chainlab/times.json").values()
    )


def test_the_metric_is_that_of_stage_8_unless_one_is_named(chainlab, chain):
    (chain / "decode_dev/scoring_kaldi/metric").write_text("cer\n")
    chainlab("report", chain)
    assert "CER" in (text := Page(chain / "report.html").text) and "WER" not in text
    assert "no scores by uer" in chainlab("report", chain, "--metric=uer", status=1).err


def test_markup_stays_text(chainlab, chain):
    said = ["<script>alert(1)</script>", "***", "&amp;", "{{7*7}}"]
    references, speakers = {"<img/src=x>": said}, {"<img/src=x>": '"><marquee>'}
    details = chain / "decode_test/scoring_kaldi/wer_details"
    write_details(details, references, {"<img/src=x>": ["</table>", "***"]}, speakers)

    chainlab("report", chain)

    page = Page(chain / "report.html")
    assert not {"script", "img", "marquee", "i"} & set(page.tags)
    for text in (*said, "</table>", "<img/src=x>", '"><marquee>', "<i>chain"):
        assert f"\n{text}\n" in page.text


def test_a_training_without_scores_or_tensorboard(chainlab, chain, tmp_path):
    for name in ("tensorboard", "decode_dev", "decode_test"):
        shutil.rmtree(chain / name)
    chainlab("report", chain, "--output", tmp_path / "page.html")
    text = Page(tmp_path / "page.html").text
    assert "Nothing has been scored yet" in text and "\nvalidation\n" in text
    assert "holds no training" in chainlab("report", tmp_path, status=1).err
