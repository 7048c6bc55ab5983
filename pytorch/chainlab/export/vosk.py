"""A folder that the `vosk` package loads."""

import shutil
from pathlib import Path

import torch

from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.export import kaldi
from chainlab.export.lookahead import write_lookahead_graph
from chainlab.files.text import write_lines
from chainlab.recognition.chain.decoder import acoustic_scale
from chainlab.tasks.chain.acoustic_model import AcousticModel

# Vosk scales the graph's costs by this, so the acoustic ones follow, to keep the LM weight.
_GRAPH_SCALE = 0.9
# It has these built in.
_FRAME_SHIFT_MS, _SUBSAMPLING = 10, 3


def export(checkpoint: Path, bundle: Bundle | None, folder: Path) -> None:
    """Small, and open to Vosk's run-time grammars. It leaves out the rescoring LM."""
    assert bundle, "a network alone has no graph"
    _write_all_but_the_graph(checkpoint, bundle, folder)
    write_lookahead_graph(bundle, folder / "graph")


def export_static(checkpoint: Path, bundle: Bundle | None, folder: Path) -> None:
    assert bundle, "a network alone has no graph"
    _write_all_but_the_graph(checkpoint, bundle, folder)
    kaldi.write_static_graph(bundle, folder)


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
