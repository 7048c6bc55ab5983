"""Stores stage 7's graph and its lexicon in a bundle."""

from chainlab.bundle.graphs import import_graphs
from chainlab.steps.lib.command import main

if __name__ == "__main__":
    main(import_graphs)
