"""The settings of the run that trains a teacher."""

from pathlib import Path

import yaml

from chainlab.config.schema import Config
from chainlab.files.atomic import write_text


def write_settings(target: Path, config: Config) -> None:
    """The teacher has the student's words and LM. Its sizes follow from the transcribed speech."""
    own = config.model_dump(mode="json", include={"text", "lexicon", "lm"}, exclude_defaults=True)
    own.get("lm", {}).pop("from_corpus", None)
    own["corpus"] = {"extra_dirs": list(map(str, config.corpus.extra_dirs))}
    own["model"] = {"encoder": config.teacher.encoder}
    write_text(target, yaml.safe_dump(own, allow_unicode=True))
