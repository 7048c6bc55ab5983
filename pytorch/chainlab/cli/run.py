"""`chainlab run`, which is also what ./run.sh hands its flags to."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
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
from chainlab.recipe.driver import LAST_STAGE, Run, execute, execute_dry_run, first_stage_with_work
from chainlab.recipe.resolving import EXPERIMENT_CONFIG, Request, resolve
from chainlab.recipe.screen import Screen
from chainlab.recipe.work_dir import (
    DEFAULT_RECIPE,
    StoredDefaults,
    default_work_dir,
    own_config,
    recipe_config,
    recipe_names,
)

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
    config, settings, stored = resolve(request)
    experiment = Experiment(given.name, config.task)
    stages, flags = range(given.stage, given.stop_stage + 1), (given.force, stored.trusts_code)
    run = Run(work_dir, experiment, config, settings, stages, given.nj, *flags)
    to_save = request.given(config) if given.save else {}
    for line in _reminders(request, config, stored):
        print(line, flush=True)
    with Screen(work_dir, experiment) as screen:
        status = (
            execute_dry_run(run, screen.take)
            if given.dry_run
            else execute(run, stored, to_save, screen)
        )
        if status == 0:
            screen.succeed()
            return 0
        # Steps that are done are skipped, so the same command resumes, unless it forces them.
        again = shlex.join(argument for argument in arguments if argument != "--force")
        advice = f"Logs are under {work_dir}. To resume: {parser.prog} {again}".rstrip()
        if screen.lacks_inputs and (stage := first_stage_with_work(run)) is not None:
            advice = f"Start from --stage {stage}; steps that are current are skipped."
        screen.fail("interrupted" if status - 128 in STOP_SIGNALS else "failed", advice)
    return status


def _reminders(request: Request, config: Config, stored: StoredDefaults) -> Iterator[str]:
    """What holds for this run, though its command line does not say so."""
    given, work_dir = request.given(config), request.work_dir
    frozen = work_dir / Experiment(request.name).home / EXPERIMENT_CONFIG
    settings = {} if request.name and frozen.exists() else stored.settings
    recalled = [
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
        if key not in given
    ]
    if recalled:
        yield f"Remembered: {', '.join(recalled)} (--forget KEY drops one)"
    if stored.trusts_code and not is_trusted():
        yield "Remembered: --trust-code (--no-trust-code drops it)"
    own, earlier = own_config(work_dir, stored.recipe), StoredDefaults.read(work_dir)
    if earlier and earlier.recipe_hash not in (None, stored.recipe_hash) and own.exists():
        yield f"{recipe_config(stored.recipe)} has changed, but this run reads its copy, {own}"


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
    add("--save", action="store_true", help="keep those in the work directory's config file")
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
