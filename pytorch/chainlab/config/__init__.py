"""Typed settings: what they are (`schema`) and how YAML and `--set` become them (`loading`)."""
