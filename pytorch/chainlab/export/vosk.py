"""A folder that the `vosk` package loads."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import torch

from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.export import kaldi
from chainlab.export.lookahead import write_lookahead_graph
from chainlab.files.text import write_lines
from chainlab.recognition.chain.decoder import acoustic_scale
from chainlab.search.decoding_graph import is_rescored
from chainlab.tasks.chain.acoustic_model import AcousticModel

# Vosk scales the graph's costs by this, so the acoustic ones follow, to keep the LM weight.
_GRAPH_SCALE = 0.9
# Vosk's search is far slower than ours at the same beams. These are the widest that it gets.
_BEAMS = {"beam": 13.0, "lattice_beam": 2.0, "max_active": 3000}
_RESCORING_BEAMS = {"beam": 13.0, "lattice_beam": 6.0, "max_active": 7000}
# It has these built in.
_FRAME_SHIFT_MS, _SUBSAMPLING = 10, 3


def export(checkpoint: Path, bundle: Bundle | None, folder: Path) -> None:
    """Small, and open to Vosk's run-time grammars. It leaves out the rescoring LM."""
    assert bundle, "a network alone has no graph"
    has_rescoring = is_rescored(bundle)
    first_pass = bundle.manifest.get("first_pass", {}) if has_rescoring else {}
    bundle = _with_search(bundle, _BEAMS, first_pass)
    _write_all_but_the_graph(checkpoint, bundle, folder)
    write_lookahead_graph(bundle, folder / "graph")
    if has_rescoring:
        print(
            "The model's rescoring LM is left out, so expect more errors than from chainlab. "
            "--format vosk-static keeps it, but is larger and ignores Vosk's run-time grammars."
        )
        if not first_pass:
            print(
                "The LM weight is the one that was chosen with that LM. If you trained the model, "
                "./run.sh --stage 8 --force chooses one without it."
            )


def export_static(checkpoint: Path, bundle: Bundle | None, folder: Path) -> None:
    assert bundle, "a network alone has no graph"
    bundle = _with_search(bundle, _RESCORING_BEAMS if is_rescored(bundle) else _BEAMS, {})
    _write_all_but_the_graph(checkpoint, bundle, folder)
    kaldi.write_static_graph(bundle, folder)


def _with_search(
    bundle: Bundle, widest: Mapping[str, float], weights: Mapping[str, float]
) -> Bundle:
    """The same bundle with beams no wider than `widest`, and these weights in place of its own."""
    beams = {key: min(bundle[key], limit) for key, limit in widest.items()}
    return replace(bundle, manifest={**bundle.manifest, **beams, **weights})


def _write_all_but_the_graph(checkpoint: Path, bundle: Bundle, folder: Path) -> None:
    model = AcousticModel(checkpoint, torch.device("cpu"))
    frame_ms = kaldi.kaldi_front_end(bundle).frame_shift_ms
    if (frame_ms, model.subsampling) != (_FRAME_SHIFT_MS, _SUBSAMPLING):
        raise InputError(
            bundle.path,
            f"has frames of {frame_ms} ms, subsampled by {model.subsampling}, but Vosk times words "
            f"as if they were {_FRAME_SHIFT_MS} ms, subsampled by {_SUBSAMPLING}; export to kaldi",
        )
    folder.mkdir()
    kaldi.write_final_model(model, bundle.path, folder / "am/final.mdl")
    kaldi.write_feature_files(bundle, folder)
    if model.cmvn_options is not None:  # this file's presence is what switches normalisation on
        shutil.copyfile(kaldi.cmvn_statistics(bundle), folder / "am/global_cmvn.stats")
    options = kaldi.decoding_options(bundle, model, _GRAPH_SCALE * acoustic_scale(bundle))
    write_lines(folder / "conf/model.conf", [*options, kaldi.endpoint_option(bundle)])
