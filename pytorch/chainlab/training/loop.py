"""The training loop. Every rank runs it in step; rank 0 alone writes to the directory."""

import logging
import math
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import torch

from chainlab.config.loading import flatten
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.training.averaging import write_average
from chainlab.training.checkpoint import Checkpoint, load_checkpoint
from chainlab.training.directory import TrainingDirectory
from chainlab.training.distributed.group import Group
from chainlab.training.distributed.sync_batch_norm import convert_batch_norm
from chainlab.training.epoch_schedule import EpochSchedule
from chainlab.training.info import EpochSummary
from chainlab.training.initial_weights import load_initial_weights
from chainlab.training.loader import Loader
from chainlab.training.monitor import LeaderMonitor, Monitor
from chainlab.training.passes import Losses
from chainlab.training.provenance import Provenance, provenance_of
from chainlab.training.resuming import choose_start
from chainlab.training.schedule import seed_generators
from chainlab.training.state import TrainingState
from chainlab.training.stopping import Interrupted, StopRequest
from chainlab.training.task import Task
from chainlab.training.totals import Tally, Totals
from chainlab.training.updater import Updater

MAX_FAILURES_IN_A_ROW = 20

log = logging.getLogger(__name__)


class Trainer:
    def __init__(
        self, task: Task[Any, Any], config: Config, group: Group, path: Path, stop: StopRequest
    ) -> None:
        self._task = task
        self._config = config
        self._settings = config.train
        self._group = group
        self._directory = TrainingDirectory(path)
        self._stop = stop
        self._state = TrainingState()
        self._monitor = Monitor()
        self._provenance: Provenance | None = None  # the leader's alone, as it may read much
        if config.train.sync_batch_norm:
            convert_batch_norm(task.model, group)
        self._updater = Updater(task, config.train, group)
        self._schedule = EpochSchedule.of(task, config.train, group.world_size)
        self._loader = Loader(task, config.train.loader_workers, group.device)

    def run(self, resume_from: Path | None = None) -> None:
        """Train to the configured end, from the newest checkpoint or a named one."""
        self._resume(resume_from)
        state = self._state
        if self._group.is_leader:
            self._directory.publish(state.history)
            self._monitor = LeaderMonitor(self._directory.path, self._task, state.step)
        with closing(self._monitor), closing(self._loader):
            if state.step == 0:
                self._validate()
            while state.epoch < self._schedule.epochs and not self._has_ended_early():
                self._run_epoch()
        if self._group.is_leader:
            self._directory.publish_final(state.history)
        if self._settings.average_last > 1:
            self._monitor = Monitor()
            write_average(
                self._task,
                self._group,
                self._directory,
                state.history[-self._settings.average_last :],
                self._validate,
            )
        if self._group.is_leader:
            self._task.publish(self._directory.path)
        self._group.barrier()
        log.info("training is complete after %d step(s)", state.step)

    def _resume(self, named: Path | None) -> None:
        model = self._task.model
        start: list[Any] = []
        if self._group.is_leader:
            self._provenance = provenance_of(model, self._config)
            path, state = choose_start(
                self._directory, named, self._task, self._config, self._provenance
            )
            start = [path and str(path), state.to_plain()]
            if path is None and self._settings.init_from:
                rate = self._config.features.sample_rate
                load_initial_weights(self._task, self._settings.init_from, rate)
        source, plain_state = self._group.share(start)
        self._state = TrainingState.from_plain(plain_state)
        if source:
            checkpoint = load_checkpoint(Path(source))
            model.load_state_dict(checkpoint["state_dict"])
            self._updater.load_state_dict(checkpoint)
            log.info("resuming from %s, at step %d", source, self._state.step)
        else:
            self._take_leaders_weights()
        self._updater.accept_buffers()

    def _take_leaders_weights(self) -> None:
        for tensor in self._task.model.state_dict().values():
            self._group.broadcast_(tensor)

    def _run_epoch(self) -> None:
        state, schedule = self._state, self._schedule
        plan = self._task.training_plan(state.epoch)
        length = schedule.length(state.epoch, plan)
        starts = range(state.position, length, schedule.stride)

        def share_at(start: int) -> range:
            return schedule.minibatches(start, plan)[self._group.rank :: self._group.world_size]

        self._stop_if_asked(self._with_stop(self._new_tally()).sum_over_ranks(self._group))
        began = time.monotonic()
        selections = (plan[number] for start in starts for number in share_at(start))
        batches = self._loader.load(selections, state.epoch)
        while state.position < length and not self._is_out_of_steps():
            fraction = state.position / length
            asked = time.monotonic()
            share = [(number, next(batches)) for number in share_at(state.position)]
            state.totals["seconds_waiting"] += time.monotonic() - asked
            totals = self._step(share, fraction)
            state.position = min(state.position + schedule.stride, length)
            state.totals["seconds"] += time.monotonic() - began
            self._stop_if_asked(totals)
            self._after_step(schedule.progress(state.epoch, fraction))
            began = time.monotonic()
        self._end_epoch(is_whole=state.position >= length)

    def _step(self, share: Sequence[tuple[int, Any]], fraction: float) -> Totals:
        state, task, updater = self._state, self._task, self._updater
        task.model.train()
        task.before_step(self._schedule.progress(state.epoch, fraction))
        tally = self._new_tally()

        def evaluate(number: int, batch: Any) -> Losses:
            seed_generators(self._settings.seed, state.epoch, number)
            return tally.add(task.evaluate(batch))

        passes: list[Callable[[], Losses]] = [partial(evaluate, *each) for each in share]
        if self._settings.sync_batch_norm and self._group.world_size > 1:
            passes += [task.idle_losses] * (self._settings.accumulate - len(share))
        passes = passes or [dict]  # with no losses, it still takes part in the reduction
        for count, forward in enumerate(passes, 1):
            updater.backward(forward, is_last=count == len(passes))

        totals = updater.combine(self._with_stop(tally))
        is_valid = not totals["failed"]
        rates = self._schedule.rates(state, fraction)
        updater.finish(is_valid, rates)
        state.step += 1
        if is_valid:
            task.after_update(state.step)
            state.failures_in_a_row = 0
            state.totals.add(totals)
            self._monitor.step(state.step, totals, state.totals, rates)
        else:
            self._count_failure(totals)
        return totals

    def _count_failure(self, totals: Totals) -> None:
        state = self._state
        state.failures_in_a_row += 1
        state.totals.add({"skipped_steps": 1, "skipped": totals["skipped"]})
        log.warning("warning: skipped step %d: it has no usable data, or is not finite", state.step)
        if state.failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            raise _divergence(f"the last {state.failures_in_a_row} steps")

    def _after_step(self, fraction: float) -> None:
        state, settings = self._state, self._settings
        self._monitor.progress(
            fraction, f"epoch {state.epoch}, objf {state.totals.mean('objf'):.3f}"
        )
        if state.step % settings.validate_every == 0:
            self._validate()
        if state.step % settings.checkpoint_every == 0 and self._group.is_leader:
            content = self._checkpoint(state.summary(self._learning_rate))
            self._directory.save_step(state.step, content, settings.keep_last)

    def _end_epoch(self, is_whole: bool) -> None:
        state = self._state
        if is_whole and not state.totals["weight"]:
            raise _divergence(f"all steps of epoch {state.epoch}")
        self._take_leaders_weights()  # unlike processors round an update differently
        summary = state.summary(self._learning_rate, self._validate())
        log.info(
            "epoch %d: objf %.4f, validation %.4f, %.0f frames/s, %.1f%% of it waiting for data",
            *(summary.epoch, summary.objf, summary.validation_objf),
            summary.frames / (summary.seconds or math.inf),
            100 * state.totals["seconds_waiting"] / (summary.seconds or math.inf),
        )
        state.remember(summary)
        if is_whole:
            state.begin_epoch(state.epoch + 1)
        if self._group.is_leader:
            self._directory.save_epoch(self._checkpoint(summary), state.history)
            self._task.publish(self._directory.path)

    @torch.no_grad()
    def _validate(self) -> float:
        task, group = self._task, self._group
        task.model.eval()
        plan = task.validation_plan()
        tally = Tally(task.metric_names, group.device)
        for number in range(group.rank, len(plan), group.world_size):
            batch = task.load(plan[number], None)
            with self._updater.autocast():
                tally.add(task.evaluate(batch))
        totals = tally.sum_over_ranks(group)
        self._monitor.validation(self._state.step, totals)
        log.debug("step %d: validation objf %.4f", self._state.step, totals.mean("objf"))
        return totals.mean("objf")

    def _new_tally(self) -> Tally:
        return Tally((*self._task.metric_names, *StopRequest.SIGNAL_NAMES), self._group.device)

    def _with_stop(self, tally: Tally) -> Tally:
        """A request to stop rides along with a step's totals, so that all ranks hear it."""
        if self._stop.signum:
            tally[signal.Signals(self._stop.signum).name].fill_(1)
        return tally

    def _stop_if_asked(self, totals: Totals) -> None:
        if signum := StopRequest.signal_in(totals):
            if self._group.is_leader:
                summary = self._state.summary(self._learning_rate)
                content = self._checkpoint(summary)
                path = self._directory.save_interrupted(content, summary, self._state.history)
                log.info("wrote %s; the same command goes on from there", path)
            self._group.barrier()
            log.info("stopped by a signal at step %d", self._state.step)
            raise Interrupted(signum)

    def _is_out_of_steps(self) -> bool:
        return self._state.step >= (self._settings.max_steps or math.inf)

    def _has_ended_early(self) -> bool:
        """Whether `max_steps` is reached, and its last step has been validated and saved."""
        return self._is_out_of_steps() and self._state.is_summarised

    @property
    def _learning_rate(self) -> float:
        """The first parameter group's, as the epoch began."""
        return next(iter(self._schedule.rates(self._state, None).values()))

    def _checkpoint(self, summary: EpochSummary) -> Checkpoint:
        self._group.check_lock()
        self._monitor.flush()
        return {
            "state_dict": self._task.model.state_dict(),
            "epoch": summary.epoch,
            "learning_rate": summary.learning_rate,
            "objf": summary.objf,
            "task": self._task.description,
            "config": flatten(self._config),
            "data_fingerprint": self._task.data_fingerprint,
            "provenance": self._provenance,
            "state": self._state.to_plain(),
            **self._updater.state_dict(),
        }


def _divergence(steps: str) -> ChainlabError:
    return ChainlabError(
        f"{steps} were skipped, as their outputs or gradients were not finite or no sequence was "
        "usable. Lower train.learning_rate, and check the features for NaN."
    )
