"""The text rules that a bundle stores."""

from collections.abc import Collection, Mapping
from typing import Any

from chainlab.text.rules import TextRules, case_of


def bundle_rules(manifest: Mapping[str, Any], known: Collection[str]) -> TextRules:
    """A bundle that stores none is from before there was a second version."""
    if stored := manifest.get("text_rules"):
        return TextRules(**stored)
    return TextRules(case_of(known), manifest.get("punctuation") or "remove", version=1)
