"""Ways to watch or disturb a rank at an exact point. They run in the rank's own process."""

import functools
import itertools
import json
import os
import resource
import signal
from pathlib import Path

import psutil
import torch

from chainlab.lfmmi import loss
from chainlab.lfmmi.loss import ChainLoss
from chainlab.lfmmi.self_check import SelfCheckedBackend
from chainlab.tasks.chain import stepping
from chainlab.tasks.chain.task import ChainTask
from chainlab.training import updater as updating
from chainlab.training.loop import Trainer
from chainlab.training.updater import Updater
from jobs.processes import wait_for


def hook(function):
    """Turns function(rank, ...) into something that is given all but the rank, and pickles."""

    @functools.wraps(function)
    def bind(*arguments, on_rank=None):
        return functools.partial(_apply, bind, arguments, on_rank)

    return bind


def _apply(bind, arguments, on_rank, rank):
    if on_rank in (None, rank):
        bind.__wrapped__(rank, *arguments)


def _around(owner, name):
    """Puts the decorated function in the place of owner.name, which it gets as first argument."""

    def replace(function):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **options: function(original, *args, **options))

    return replace


@hook
def signal_in_step(rank, step, *signals):
    @_around(Trainer, "_step")
    def _(original, trainer, *arguments):
        if trainer._state.step + 1 == step:
            for signum in signals:
                signal.raise_signal(signum)
        return original(trainer, *arguments)


@hook
def signal_family_in_step(rank, step, signum):
    """As a scheduler does, which signals the rank's children too."""

    @_around(Trainer, "_step")
    def _(original, trainer, *arguments):
        if trainer._state.step + 1 == step:
            children = psutil.Process().children()
            assert children
            for process in (*children, psutil.Process()):
                process.send_signal(signum)
        return original(trainer, *arguments)


@hook
def lack_a_compiler(rank):
    """The back end is Triton, which fails as it does on a node with no C compiler."""

    def fail(*_):
        raise RuntimeError("Failed to find C compiler. Please specify via CC environment variable.")

    loss.create_backend = lambda _, graph, leak: SelfCheckedBackend(graph, leak, "triton", fail)


@hook
def kill_while_writing(rank, name):
    @_around(Path, "replace")
    def _(original, partial, target):
        if target.name == name:
            os.truncate(partial, partial.stat().st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)
        return original(partial, target)


@hook
def fill_the_disk(rank, step, room):
    """From `step` on, no file may grow beyond `room` bytes."""

    @_around(ChainTask, "after_update")
    def _(original, task, done):
        if done == step:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        original(task, done)


@hook
def wait_in_step(rank, step, folder):
    """Rank 0 makes the file `waiting`, and goes on once it is deleted."""

    @_around(ChainTask, "after_update")
    def _(original, task, done):
        if (rank, done) == (0, step):
            (folder / "waiting").touch()
            wait_for(lambda: not (folder / "waiting").exists())
        original(task, done)


@hook
def plan(rank, sizes):
    """Each epoch is the egs of its first full minibatch, in minibatches of these sizes."""

    @_around(ChainTask, "training_plan")
    def _(original, task, epoch):
        egs = max(original(task, epoch), key=len)
        assert len(egs) >= sum(sizes)
        bounds = [0, *itertools.accumulate(sizes)]
        return [egs[start:end] for start, end in itertools.pairwise(bounds)]


@hook
def freeze_batch_norm(rank):
    @_around(ChainTask, "before_step")
    def _(original, task, progress):
        original(task, progress)
        for module in task.model.modules():
            if isinstance(module, torch.nn.BatchNorm1d):
                module.eval()


@hook
def save_gradients(rank, directory):
    """Writes gradients.RANK: all of the last step's, before clipping."""

    @_around(Updater, "finish")
    def _(original, updater, *arguments):
        torch.save(updater.gradients.flat, directory / f"gradients.{rank}")
        original(updater, *arguments)


@hook
def save_each_steps_gradients(rank, directory):
    """Writes gradients.RANK.STEP, with steps counted from 0."""
    steps = itertools.count()

    @_around(Updater, "finish")
    def _(original, updater, *arguments):
        groups = updater._parameters.items()
        gradients = {name: torch.cat([p.grad.flatten() for p in own]) for name, own in groups}
        torch.save(gradients, directory / f"gradients.{rank}.{next(steps)}")
        original(updater, *arguments)


@hook
def note_loads(rank, path):
    """Appends a line of [epoch or null, egs] for each minibatch that is read."""

    @_around(ChainTask, "load")
    def _(original, task, selection, epoch):
        with path.open("a") as file:
            file.write(json.dumps([epoch, selection.tolist()]) + "\n")
        return original(task, selection, epoch)


@hook
def note_types(rank, path):
    """Appends the types of the network's output and of the loss."""

    @_around(ChainLoss, "forward")
    def _(original, criterion, output, *arguments):
        result = original(criterion, output, *arguments)
        with path.open("a") as file:
            file.write(f"{output.dtype} {result.loss.dtype}\n")
        return result


@hook
def have_bfloat16(rank, is_native):
    updating.autocast_type = lambda *_: torch.bfloat16 if is_native else None


@hook
def round_differently(rank):
    @_around(ChainTask, "after_update")
    def _(original, task, done):
        original(task, done)
        next(task.model.parameters()).data.mul_(1 + 1e-6)


@hook
def save_weights(rank, directory):
    """Writes weights.RANK at the end."""

    @_around(Trainer, "run")
    def _(original, trainer, *arguments):
        original(trainer, *arguments)
        torch.save(trainer._task.model.state_dict(), directory / f"weights.{rank}")


@hook
def poison(rank, kind, passes):
    """Spoils the training passes with these numbers, counted from 1."""
    counter = itertools.count(1)

    @_around(stepping, "run_network")
    def _(original, network, features, ivectors):
        if not (network.training and next(counter) in passes):
            return original(network, features, ivectors)
        if kind == "NaN features":
            features = features * float("nan")
        output, xent_output = original(network, features, ivectors)
        if kind == "infinite gradient":
            output.register_hook(lambda gradient: gradient * float("inf"))
        if kind == "outputs of 40":
            output = output + 40 * torch.randn_like(output).sign()
        return output, xent_output


@hook
def spoil_validation(rank, after_step):
    """Later models score worse than any before."""

    @_around(Trainer, "_validate")
    def _(original, trainer):
        return original(trainer) - 100 * (trainer._state.step > after_step)


@hook
def hear_hangups(rank):
    """Even if the tests run under nohup."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@hook
def never_start(rank):
    signal.pause()
