"""One self-contained HTML page on how a training went."""
