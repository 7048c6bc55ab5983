"""`chainlab run`, which is also what ./run.sh hands its flags to."""

import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import (
    Parser,
    add_config_options,
    add_corpus_track_option,
    add_jobs_option,
    add_trust_option,
)
from chainlab.config.schema import Config
from chainlab.files.experiments import Experiment
from chainlab.files.trust import is_trusted
from chainlab.jobs.process import STOP_SIGNALS
from chainlab.recipe.driver import Run, execute, execute_dry_run
from chainlab.recipe.resolving import EXPERIMENT_CONFIG, Request, resolve
from chainlab.recipe.screen import Screen
from chainlab.recipe.stages import LAST_STAGE
from chainlab.recipe.work_dir import DEFAULT_RECIPE, Memory, default_work_dir, recipe_names

_MAX_DEFAULT_JOBS = 16


def main(arguments: Sequence[str]) -> int:
    parser = _parser(os.environ.pop("CHAINLAB_COMMAND", None))
    given = parser.parse_args(arguments)
    if given.stage > given.stop_stage:
        parser.error(f"--stage {given.stage} comes after --stop-stage {given.stop_stage}")
    work_dir = (given.work_dir or default_work_dir(given.recipe or DEFAULT_RECIPE)).resolve()
    if given.forget and given.name:
        parser.error("--forget is for the run with no name; change an experiment with --set")
    request = Request(
        *(work_dir, given.recipe, given.corpus_dir, given.config, given.set, given.name),
        forgotten=given.forget,
        saves=given.save,
        trusts_code=given.trust_code,
        is_dry_run=given.dry_run,
    )
    config, memory = resolve(request)
    experiment, stages = (
        Experiment(given.name, config.task),
        range(given.stage, given.stop_stage + 1),
    )
    run = Run(work_dir, experiment, config, stages, given.nj, given.force, memory.trusts_code)
    to_save = request.given(config) if given.save else {}
    if recalled := _recalled(request, config, memory):
        print(f"Remembered: {', '.join(recalled)} (--forget KEY drops one)", flush=True)
    if memory.trusts_code and not is_trusted():
        print("Remembered: --trust-code (--no-trust-code drops it)", flush=True)
    with Screen(work_dir, experiment) as screen:
        status = (
            execute_dry_run(run, screen) if given.dry_run else execute(run, memory, to_save, screen)
        )
        if status == 0:
            screen.succeed()
            return 0
        # Steps that are done are skipped, so the same command resumes, unless it forces them.
        again = shlex.join(argument for argument in arguments if argument != "--force")
        advice = f"Logs are under {work_dir}. To resume: {parser.prog} {again}".rstrip()
        screen.fail("interrupted" if status - 128 in STOP_SIGNALS else "failed", advice)
    return status


def _recalled(request: Request, config: Config, memory: Memory) -> list[str]:
    """What holds for this run, though its command line does not say so."""
    given = request.given(config)
    own = request.work_dir / Experiment(request.name).home / EXPERIMENT_CONFIG
    settings = {} if request.name and own.exists() else memory.settings
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
        if key not in given
    ]


def _parser(script: str | None) -> Parser:
    parser = Parser(
        shlex.quote(script) if script else "chainlab run",
        "Run a recipe, from audio to word error rate. Steps that are current are skipped.",
        epilog="stages: 0 corpus, 1 lexicon and LM, 2 features, 3 GMMs and lattices, 4 chain tree "
        "and denominator, 5 egs, 6 training, 7 decoding, 8 scoring and model bundle",
    )
    stage = {"type": int, "choices": range(LAST_STAGE + 1), "metavar": "N"}
    add = parser.add_argument
    add(
        "--recipe",
        metavar="NAME",
        help=f"{' or '.join(recipe_names())} (default: {DEFAULT_RECIPE})",
    )
    add("--stage", default=0, help="the first stage to run", **stage)
    add("--stop-stage", default=LAST_STAGE, help="the last stage to run", **stage)
    add_jobs_option(parser, _MAX_DEFAULT_JOBS)
    add("--corpus-dir", type=Path, metavar="DIR", help="read the corpus here; download nothing")
    add("--work-dir", type=Path, metavar="DIR", help="where data/ and exp/ go")
    add("--name", metavar="NAME", help="an experiment in exp/NAME, which remembers its settings")
    add_config_options(parser)
    add_corpus_track_option(parser)
    add("--save", action="store_true", help="keep those in the work directory's config.yaml")
    add(
        "--forget",
        action="append",
        default=[],
        metavar="KEY",
        help="drop a setting that the work directory remembers; or a section of them, or all",
    )
    add("--force", action="store_true", help="redo the steps even if they are current")
    add("--dry-run", action="store_true", help="say what would run and why; change nothing")
    add_trust_option(parser)
    add("--no-trust-code", dest="trust_code", action="store_false", help="forget --trust-code")
    parser.set_defaults(trust_code=None)
    return parser
