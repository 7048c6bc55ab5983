"""Plot dev WER against the processor time of training, for chainlab and for Kaldi's nnet3.

Each point is a whole training of so many passes over the egs, on one core. The work directories
must have been run to stage 5: the egs, LM and dev features are taken from there.
"""

import argparse
import os
import resource
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from matplotlib.figure import Figure

from chainlab.cli.parsing import positive_int
from chainlab.config.loading import load_config
from chainlab.config.training import DecodeConfig
from chainlab.files.text import split_words
from chainlab.kaldi.tables import read_symbols, read_table
from chainlab.scoring.error_rate import ErrorCounts, count_errors
from chainlab.steps.make_graph import compile_hclg
from chainlab.training.averaging import AVERAGED
from chainlab.training.directory import BEST, FINAL
from kaldi_training import recipe_shape, run, train_with_kaldi

LM_WEIGHTS, PENALTIES = range(7, 18), (0.0, 0.5, 1.0)
_SETTINGS = "conf/resolved.yaml"
_CHECKPOINTS = {"best": BEST, "last": FINAL, "averaged": AVERAGED}


class Point(NamedTuple):
    minutes: float
    wer: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_dir", type=Path)
    parser.add_argument("output", type=Path, help="a new directory, for the models and the plot")
    parser.add_argument("--kaldi-work-dir", type=Path, help="if Kaldi is to have other egs")
    parser.add_argument("--passes", type=positive_int, nargs="*", default=[2, 4, 8, 16])
    parser.add_argument("--kaldi-passes", type=positive_int, nargs="*", default=[6, 15, 30, 60])
    parser.add_argument("--kaldi-hidden-dim", type=positive_int, default=384)
    parser.add_argument("--kaldi-layers", type=int, choices=range(4, 13), default=9)
    parser.add_argument("--kaldi-minibatch-size", type=positive_int, default=64)
    options = parser.parse_args()
    ours = options.work_dir.resolve()
    theirs = (options.kaldi_work_dir or ours).resolve()
    for work_dir in (ours, theirs):
        if not (work_dir / "exp/chain/egs/cegs.1.ark").exists():
            parser.error(f"{work_dir} has no egs; run its recipe to stage 5 first")
    if options.output.exists():
        parser.error(f"{options.output} exists; name a new directory")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.environ.pop("OPENBLAS_CORETYPE", None)  # so that Kaldi gets its best kernels

    train_theirs = partial(
        train_with_kaldi,
        theirs / "exp/chain",
        shape=recipe_shape(options.kaldi_hidden_dim, options.kaldi_layers),
        minibatch_size=options.kaldi_minibatch_size,
    )
    systems = {
        "chainlab": (ours, options.passes, partial(train_with_chainlab, ours), chainlab_outputs),
        "Kaldi": (theirs, options.kaldi_passes, train_theirs, kaldi_outputs),
    }
    curves: dict[str, list[Point]] = {name: [] for name in systems}
    for name, (work_dir, budgets, train, outputs) in systems.items():
        for passes in sorted(set(budgets)):
            directory = options.output / f"{name.lower()}_{passes}"
            directory.mkdir(parents=True)
            minutes = processor_minutes(partial(train, directory, passes=passes))
            graph = decoding_graph(work_dir, options.output.resolve() / f"{name.lower()}.fst")
            errors = dev_errors(work_dir, graph, directory, outputs(work_dir))
            print(f"{name:9}{passes:3} passes {minutes:6.1f} min  {errors}", flush=True)
            curves[name].append(Point(minutes, errors.rate))
            plot(curves, options.output / "time_to_wer.svg")


def train_with_chainlab(work_dir: Path, directory: Path, passes: int) -> None:
    chain, settings = quote(f"{work_dir}/exp/chain"), quote(f"{work_dir}/{_SETTINGS}")
    run(
        directory,
        f"{quote(sys.executable)} -m chainlab train --egs {chain}/egs --den-fst {chain}/den.fst "
        f"--config {settings} --set train.epochs={passes} --set train.device=cpu model",
    )


def chainlab_outputs(work_dir: Path) -> str:
    data = quote(f"{work_dir}/data/dev_hires")
    checkpoint = _CHECKPOINTS[load_config([work_dir / _SETTINGS]).decode.checkpoint]
    return f"{quote(sys.executable)} -m chainlab infer --device cpu model/{checkpoint} {data} ark:-"


def kaldi_outputs(work_dir: Path) -> str:
    data, ivectors = quote(f"{work_dir}/data/dev_hires"), ""
    if load_config([work_dir / _SETTINGS]).ivectors.dim:
        ivectors = f"--online-ivectors=scp:{data}/ivector_online.scp"
        ivectors += f" --online-ivector-period=$(<{data}/ivector_period)"
    return (
        f"apply-cmvn --config=<(tr ' ' '\\n' <chain/egs/cmvn_opts) --utt2spk=ark:{data}/utt2spk "
        f"scp:{data}/cmvn.scp scp:{data}/feats.scp ark:- | nnet3-compute --use-gpu=no "
        f"--frame-subsampling-factor=3 --frames-per-chunk=141 {ivectors} final.raw ark:- ark:-"
    )


def processor_minutes(action: Callable[[], None]) -> float:
    """Of the programs that `action` runs."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / 60


def decoding_graph(work_dir: Path, target: Path) -> Path:
    if not target.exists():
        compile_hclg(work_dir / "data/lang_test", work_dir / "exp/chain", target)
    return target


def dev_errors(work_dir: Path, graph: Path, directory: Path, outputs: str) -> ErrorCounts:
    """With the graph's LM, at the best weight and penalty. `outputs` prints the network's."""
    chain, search = quote(f"{work_dir}/exp/chain"), DecodeConfig(lattice_beam=4)
    run(
        directory,
        f"{outputs} | latgen-faster-mapped --acoustic-scale=1.0 --allow-partial=true "
        f"--beam={search.beam} --lattice-beam={search.lattice_beam} "
        f"--max-active={search.max_active} {chain}/0.trans_mdl {quote(str(graph))} "
        "ark:- ark:lattices",
    )
    symbols = read_symbols(work_dir / "data/lang_test/words.txt")
    words = {str(number): word for word, number in symbols.items()}
    said = {key: split_words(text) for key, text in read_table(work_dir / "data/dev/text").items()}

    def errors_at(weight: int, penalty: float) -> ErrorCounts:
        run(
            directory,
            f"lattice-scale --acoustic-scale={10 / weight} ark:lattices ark:- | "
            f"lattice-add-penalty --word-ins-penalty={penalty} ark:- ark:- | "
            "lattice-best-path ark:- ark,t:best_paths",
        )
        paths = read_table(directory / "best_paths")
        found = {key: [words[number] for number in path.split()] for key, path in paths.items()}
        return count_errors(said, found)

    grid = (errors_at(weight, penalty) for weight, penalty in product(LM_WEIGHTS, PENALTIES))
    return min(grid, key=lambda counts: counts.errors)


def plot(curves: dict[str, list[Point]], path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Processor time of training, minutes", ylabel="Dev WER %")
    for name, points in curves.items():
        if points:
            axes.plot(*zip(*points, strict=True), marker="o", label=name)
    axes.set_xlim(left=0)
    axes.legend()
    figure.savefig(path)


if __name__ == "__main__":
    main()
