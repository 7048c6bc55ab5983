"""Searches a graph that stock Kaldi compiled, with a checkpoint's output for a data directory."""

import gzip
import io
from collections.abc import Iterable
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.atomic import atomic_writer
from chainlab.files.text import write_lines
from chainlab.kaldi.transitions import Transitions
from chainlab.kernels.prefetch import prefetch
from chainlab.scoring.lattice_grid import best_labels
from chainlab.search.beam_search import BeamSearch
from chainlab.search.decoding_graph import DecodingGraph
from chainlab.search.graph import Graph
from chainlab.search.lattice_archive import write_lattice
from chainlab.search.token_passing import Beams
from chainlab.tasks.chain.acoustic_model import Matrix


def read_graph(graph: Path, model_dir: Path, num_pdfs: int) -> Graph:
    """Its transition model lies beside the checkpoint, or else above the graph's directory."""
    above = graph.absolute().parent
    places = (model_dir / "0.trans_mdl", above / "0.trans_mdl")
    if not (path := next(filter(Path.is_file, places), None)):
        raise InputError(places[0], "is missing; copy it here from the directory of den.fst")
    transitions = Transitions.read(path)
    if (theirs := int(transitions.pdfs.max()) + 1) != num_pdfs:
        problem = f"has {theirs} pdfs, and the network {num_pdfs}"
        raise InputError(path, f"{problem}; both must come from the same tree")
    return DecodingGraph.from_kaldi(graph / "HCLG.fst", graph / "words.txt", transitions).graph


def decode(
    outputs: Iterable[tuple[str, Matrix]], graph: Graph, beams: Beams, threads: int, target: Path
) -> dict[str, list[list[int]]]:
    """Write `target/lat.1.gz`, and return each utterance's `best_labels`."""

    def search(output: tuple[str, Matrix]) -> tuple[str, bytes, list[list[int]]]:
        key, scores = output
        beam_search, entry = BeamSearch(graph, beams), io.BytesIO()
        beam_search.advance(scores)
        write_lattice(entry, key, lattice := beam_search.lattice())
        return key, gzip.compress(entry.getvalue(), 1, mtime=0), best_labels(lattice)

    paths = {}
    with atomic_writer(target / "lat.1.gz") as lattices:
        for key, entry, labels in prefetch(search, outputs, threads):
            lattices.write(entry)
            paths[key] = labels
    write_lines(target / "num_jobs", [1])
    return paths
