"""A folder for Kaldi's own decoders, offline and streaming."""

import io
import shutil
import tempfile
from pathlib import Path

import torch

from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.export.kaldi_files import write_grammar, write_graph
from chainlab.export.nnet3.tracing import translate
from chainlab.features.front_end import FrontEnd
from chainlab.features.ivectors import extractor_options
from chainlab.files.folders import visible_files
from chainlab.files.text import read_entries, write_lines
from chainlab.kaldi.archive import read_matrices, write_matrix
from chainlab.kaldi.pipes import run_kaldi
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.lexicon_fst import BACKOFF
from chainlab.lang.lm.bundled import RESCORING_LM
from chainlab.lang.ngram.const_arpa import write_const_arpa
from chainlab.lang.ngram.flat_trie import read_table
from chainlab.networks.agreement import check_agreement, random_inputs
from chainlab.recognition.chain.decoder import acoustic_scale
from chainlab.search.decoding_graph import is_rescored
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features, Matrix

_EXAMPLE_FRAMES = 200
_NUDGE = 0.01


def export(checkpoint: Path, bundle: Bundle | None, folder: Path) -> None:
    model = AcousticModel(checkpoint, torch.device("cpu"))
    folder.mkdir()
    if bundle:
        export_bundle(bundle, model, folder)
    else:
        export_network(model, checkpoint.parent, folder)


def export_bundle(bundle: Bundle, model: AcousticModel, folder: Path) -> None:
    """Its configs name files relative to the folder, so that it can be moved."""
    kaldi_front_end(bundle)
    export_network(model, bundle.path, folder)
    write_feature_files(bundle, folder)
    write_static_graph(bundle, folder)
    options = ["--feature-type=mfcc", "--mfcc-config=conf/mfcc.conf"]
    if bundle.has("ivector"):
        write_lines(folder / "conf/ivector_extractor.conf", extractor_options("ivector"))
        options.append("--ivector-extraction-config=conf/ivector_extractor.conf")
    if model.cmvn_options is not None:
        shutil.copyfile(cmvn_statistics(bundle), folder / "global_cmvn.stats")
        write_lines(folder / "conf/online_cmvn.conf", model.cmvn_options)
        options += ["--cmvn-config=conf/online_cmvn.conf", "--global-cmvn-stats=global_cmvn.stats"]
    search = decoding_options(bundle, model, acoustic_scale(bundle))
    write_lines(folder / "conf/decode.conf", search)
    write_lines(folder / "conf/online.conf", [*options, *search, endpoint_option(bundle)])


def kaldi_front_end(bundle: Bundle) -> FrontEnd:
    """The bundle's front end, if Kaldi's decoders can compute it."""
    front_end = read_front_end(bundle)
    if front_end.kaldi_options is None:
        problem = f"has the front end {bundle['front_end']['name']}, which Kaldi and Vosk lack"
        raise InputError(bundle.path, f"{problem}; export to onnx, or train on mfcc")
    return front_end


def export_network(model: AcousticModel, source: Path, folder: Path) -> None:
    """What Kaldi's `steps/nnet3/decode.sh` reads. `source` has the tree and transition model."""
    write_final_model(model, source, folder / "final.mdl")
    if (source / "tree").exists():
        shutil.copyfile(source / "tree", folder / "tree")
    normalisation = ["--norm-means=false"] if model.cmvn_options is None else model.cmvn_options
    write_lines(folder / "cmvn_opts", [" ".join(normalisation)])
    write_lines(folder / "frame_subsampling_factor", [model.subsampling])


def write_final_model(model: AcousticModel, source: Path, target: Path) -> None:
    transitions = source / "0.trans_mdl"
    if not transitions.exists():
        raise InputError(transitions, "is missing; copy it here from the directory of den.fst")
    ivectors = random_inputs(1, model.spec.ivector_dim) if model.spec.ivector_dim else None
    example = Features("x", random_inputs(_EXAMPLE_FRAMES, model.spec.feat_dim), ivectors)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "raw").write_bytes(translate(model).encode())
        shutil.copyfile(transitions, scratch / "transitions")
        run_kaldi(["nnet3-am-init", "transitions", "raw", "final.mdl"], cwd=scratch)
        ((_, expected),) = model.compute([example])
        check_agreement("nnet3-compute", _compute(scratch, example, model.subsampling), expected)
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(scratch / "final.mdl", target)


def write_feature_files(bundle: Bundle, folder: Path) -> None:
    """`conf/mfcc.conf` and `ivector/`, which Vosk wants in these places."""
    _copy_folder(bundle, "ivector", folder)
    options = [line for _, line in read_entries(bundle.file("mfcc.conf"))]
    resampling = ["--allow-downsample=true", "--allow-upsample=true"]
    write_lines(folder / "conf/mfcc.conf", options + resampling)


def write_static_graph(bundle: Bundle, folder: Path) -> None:
    """`graph/` and `rescore/`, likewise."""
    write_graph(bundle, graph := folder / "graph")
    write_word_loop(graph, float(bundle["insertion_penalty"]), graph / "loop.txt")
    run_kaldi(
        ["fstcompile", "loop.txt"],
        ["fstcompose", "HCLG.fst", "-"],
        ["fstconvert", "--fst_type=const", "-", "penalised.fst"],
        cwd=graph,
    )
    (graph / "loop.txt").unlink()
    (graph / "penalised.fst").replace(graph / "HCLG.fst")
    if is_rescored(bundle):
        (folder / "rescore").mkdir()
        write_grammar(bundle, folder / "rescore/G.fst")
        write_const_arpa(folder / "rescore/G.carpa", read_table(bundle.file(RESCORING_LM)))


def decoding_options(bundle: Bundle, model: AcousticModel, scale: float) -> list[str]:
    rate = f"--frame-subsampling-factor={model.subsampling}"
    keys = ("beam", "lattice_beam", "max_active")
    search = (f"--{key.replace('_', '-')}={bundle[key]}" for key in keys)
    return [rate, f"--acoustic-scale={scale:.4g}", *search]


def endpoint_option(bundle: Bundle) -> str:
    phones = bundle.file("lang/phones/silence.csl").read_text().strip()
    return f"--endpoint.silence-phones={phones}"


def cmvn_statistics(bundle: Bundle) -> Path:
    """Streaming cannot know a speaker's mean, and starts its running one from these."""
    if not bundle.has("global_cmvn.stats"):
        problem = "has speaker CMVN but no statistics for streaming; write it again"
        raise InputError(bundle.path, f"{problem} with --stage 8 --force")
    return bundle.file("global_cmvn.stats")


def write_word_loop(lang: Path, penalty: float, target: Path) -> None:
    """An FST of any words, in text form. Its costs are to go into the graph.

    Streaming decoders have no insertion penalty of their own. There is also a nudge: of homophones
    that the LM cannot tell apart, the first wins, as in stage 8.
    """
    symbols = read_symbols(lang / "words.txt")
    costs = {number: penalty for word, number in symbols.items() if number and word != BACKOFF}
    rows = [line.split() for _, line in read_entries(lang / "phones/align_lexicon.int")]
    first: dict[tuple[str, ...], int] = {}
    for word, phones in sorted((int(row[0]), tuple(row[2:])) for row in rows if row[0] != "0"):
        if first.setdefault(phones, word) != word:
            costs[word] = penalty + _NUDGE
    arcs = (f"0 0 {word} {word} {cost}" for word, cost in sorted(costs.items()))
    write_lines(target, [*arcs, 0])


def _copy_folder(bundle: Bundle, name: str, folder: Path) -> None:
    for path in visible_files(bundle.path / name):  # without modes: a bundle may be read-only
        target = folder / path.relative_to(bundle.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def _compute(scratch: Path, example: Features, subsampling: int) -> Matrix:
    options = ["--use-gpu=no", f"--frame-subsampling-factor={subsampling}"]
    with (scratch / "features").open("wb") as stream:
        write_matrix(stream, example.key, example.frames)
    if example.ivectors is not None:
        write_lines(scratch / "ivectors", [f"x [ {' '.join(map(str, example.ivectors[0]))} ]"])
        options.append("--ivectors=ark:ivectors")
    command = ["nnet3-compute", *options, "final.mdl", "ark:features", "ark:-"]
    ((_, output),) = read_matrices(io.BytesIO(run_kaldi(command, cwd=scratch)), "nnet3-compute")
    return output
