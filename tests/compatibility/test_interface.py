"""A program written against a release works in every later one."""

import re

import pytest

from compatibility.interface import PINNED, current
from prerequisites import ROOT


@pytest.fixture(scope="module")
def facts():
    return set(PINNED.read_text().splitlines()), set(current())


def test_nothing_public_is_removed_or_changed(facts):
    pinned, now = facts
    assert sorted(pinned - now) == []


def test_nothing_becomes_public_by_accident(facts):
    pinned, now = facts
    assert sorted(now - pinned) == [], (
        "to keep these for good, run tests/compatibility/interface.py"
    )


def test_the_manual_has_every_flag_and_every_attribute(facts):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    pattern = r"chainlab \w+ (--[\w-]+)|python \w+\.(\w+)$"
    names = {found[1] or found[2] for fact in facts[1] if (found := re.match(pattern, fact))}
    assert {name for name in names if not re.search(rf"{name}\b", manual)} == set()


def test_the_manuals_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("egs/*/RESULTS.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
