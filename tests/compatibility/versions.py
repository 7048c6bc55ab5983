"""The version in which each stored format is written today."""

from chainlab.bundle.manifest import BUNDLE_VERSION
from chainlab.config.schema import Config
from chainlab.data.egs.index import INDEX_VERSION
from chainlab.files.experiments import EXPERIMENT_VERSION
from chainlab.recipe.record import RECORD_VERSION
from chainlab.recipe.work_dir import STORED_VERSION
from chainlab.report.stage_times import TIMES_VERSION
from chainlab.training.checkpoint import CHECKPOINT_VERSION
from chainlab.training.info import INFO_VERSION

CURRENT = {
    "bundle": BUNDLE_VERSION,
    "checkpoint": CHECKPOINT_VERSION,
    "config": Config().version,
    "egs index": INDEX_VERSION,
    "experiment": EXPERIMENT_VERSION,
    "info file": INFO_VERSION,
    "run.json": STORED_VERSION,
    "step record": RECORD_VERSION,
    "times.json": TIMES_VERSION,
}
