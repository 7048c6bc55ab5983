"""The lattice-free MMI objective. docs/loss.md derives it, in the notation used here."""
