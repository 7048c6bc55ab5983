"""Which stage makes what, for telling users where to start."""

import re
from collections.abc import Sequence
from pathlib import Path

LAST_STAGE = 8

_MAKERS = (
    (r"data/\w+/ivector.*|exp/(extractor|gmm).*", 3),
    (r"data/\w+/(feats.scp|cmvn.scp|mfcc.conf)", 2),
    (r"data/\w+_(sp|aug|hires|spectra|noisy|reverberant)/.*", 2),
    (r"data/(local/dict|lang|units).*", 1),
    (r"data/.*", 0),
    (r"exp/(mono|tri).*", 3),
    (r"exp/chain/egs.*", 5),
    (r"exp/\w+/.*\.pt", 6),
    (r"exp/\w+/.*/scoring_kaldi.*", 8),
    (r"exp/\w+/(graph|decode|scores).*", 7),
    (r"exp/chain/.*", 4),
)
_SHOWN_PER_STAGE = 2


def explain_missing(step: str, paths: Sequence[Path]) -> str:
    by_stage: dict[int | None, list[str]] = {}
    for path in map(str, paths):
        stage = next((stage for pattern, stage in _MAKERS if re.fullmatch(pattern, path)), None)
        by_stage.setdefault(stage, []).append(path)
    lines = [f"{step} cannot run. Missing:"]
    for stage, names in by_stage.items():
        source = "check the path" if stage is None else f"from stage {stage}"
        lines.append(f"  {', '.join(names[:_SHOWN_PER_STAGE])} ({source})")
    if stages := [stage for stage in by_stage if stage is not None]:
        lines.append(f"Start from --stage {min(stages)}, or earlier; current steps are skipped.")
    return "\n".join(lines)
