"""Makes a lang directory."""

from pathlib import Path

from chainlab.lang.directory import prepare_lang
from chainlab.steps.lib.command import main


def write_tables(dict_dir: Path, lang: Path, silence_probability: float) -> None:
    """Write all of `lang` but the binary FSTs, which are left as text for `fstcompile`."""
    prepare_lang(dict_dir, lang, silence_probability)


if __name__ == "__main__":
    main(write_tables)
