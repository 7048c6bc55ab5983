"""Converts a bundle of version 1, whose networks ran on torch. Its own folder is only read.

usage: python -m chainlab.bundling.upgrade OLD NEW [--trust-code]
"""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from chainlab.acoustics.own_network import check_is_trusted
from chainlab.bundle.front_end import ENCODER
from chainlab.bundle.graphs import import_graphs
from chainlab.bundle.manifest import (
    BUNDLED_NETWORK,
    Bundle,
    read_manifest,
    write_manifest,
)
from chainlab.bundling.front_end import write_encoder
from chainlab.bundling.network import write_network
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.errors import exit_status
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.lm.bundled import UNIT_LM
from chainlab.lang.lm.unit_table import write_unit_lm
from chainlab.text.g2p import G2p
from chainlab.text.rules import TextRules, case_of
from chainlab.training.checkpoint import load_checkpoint


def upgrade(old: Bundle, new: Path) -> None:
    """The new manifest has only what is to replace the old one's entries.

    The networks stay in float32, as there is no dev set on which to try int8.
    """
    stored = load_checkpoint(old.file(BUNDLED_NETWORK))
    check_is_trusted(old.path, stored["task"].get("network", {}).get("name", ""), old.trust_code)
    old.copy_files(new, but=[ENCODER, "graph", "lang", "lm.arpa"])
    if old.has("graph"):
        large_lm = old.file("lang/G.carpa") if old.has("lang/G.carpa") else None
        import_graphs(old.file("graph"), old.file("lang"), new, large_lm)
    if old.has("g2p/model.fst"):
        G2p(old.file("g2p")).save(new / "g2p")
        (new / "g2p/model.fst").unlink()
    entries = write_network(stored, new, old.trust_code)
    if old.has("lm.arpa"):
        write_unit_lm(old.file("lm.arpa"), entries["network"]["units"], new / UNIT_LM)
    if (old.has("graph") or old.has("units.txt")) and not old.manifest.get("text_rules"):
        entries["text_rules"] = asdict(_text_rules(old, entries["network"].get("units")))
    write_manifest(new, old["task"], old["sample_rate"], **entries, **_front_end(old, new))


def _text_rules(old: Bundle, units: Sequence[str] | None) -> TextRules:
    """Of a bundle that stores none. A CTC model's `units` tell the case, and if marks are kept."""
    if units:
        has_marks = not {*units}.isdisjoint(".,!?")
        return TextRules(case_of(units), "keep" if has_marks else "remove", version=2)
    case = case_of(read_symbols(old.file("lang/words.txt")))
    return TextRules(case, old.manifest.get("punctuation") or "remove", version=1)


def _front_end(old: Bundle, new: Path) -> dict[str, Any]:
    stored = old.manifest.get("front_end")
    if not stored:
        return {"front_end": {"name": "mfcc"}} if old.has("mfcc.conf") else {}
    if stored["name"] != ENCODER:
        return {}
    layers = (stored.get("outputs", 1), stored.get("tuned_layers", 0))
    encoder = PretrainedEncoder(old.file(ENCODER), old["sample_rate"], "fp32", *layers)
    return {"front_end": write_encoder(encoder, new)}


def _main(arguments: Sequence[str]) -> int:
    old, new = map(Path, arguments[:2])
    upgrade(Bundle(old, read_manifest(old), "--trust-code" in arguments[2:]), new)
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(_main, sys.argv[1:]))
