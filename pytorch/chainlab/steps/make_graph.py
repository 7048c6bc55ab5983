"""Stores stage 7's graph, its lexicon and its language models in a bundle."""

from chainlab.bundle.graphs import import_graphs
from chainlab.steps.lib.command import main

if __name__ == "__main__":
    main(import_graphs)
