"""`chainlab doctor`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version

from chainlab.cli.parsing import Parser
from chainlab.doctor import machine
from chainlab.errors import ChainlabError


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "chainlab doctor",
        "Check this machine, and give the cure for each failure. Run it on a node with a GPU too.",
    )
    parser.add_argument("--benchmark", action="store_true", help="also time the loss's back ends")
    given = parser.parse_args(arguments)
    print(f"chainlab {version('chainlab')}")
    failures = 0
    for name, check in _checks():
        try:
            print(f"ok      {name:16}{check()}", flush=True)
        except (ChainlabError, OSError) as error:
            failures += 1
            print(f"FAILED  {name:16}{error}", flush=True)
    if given.benchmark and not failures:
        from chainlab.doctor.devices import timings

        print("\nThe loss and its gradient, on a random graph of production size:")
        for line in timings():
            print(line, flush=True)
    return 1 if failures else 0


def _checks() -> Iterator[tuple[str, Callable[[], str]]]:
    yield "Python", machine.python
    yield "disk", machine.disk
    yield "shared memory", machine.shared_memory
    yield "Kaldi", machine.kaldi
    yield "scheduler", machine.scheduler
    try:
        from chainlab.doctor import devices
    except (ImportError, OSError) as error:
        yield "torch", partial(_cannot_load, error)
        return
    yield "torch", devices.torch_build
    yield "driver", devices.driver
    for device in devices.devices():
        yield f"loss on {device}", partial(devices.loss, device)


def _cannot_load(error: Exception) -> str:
    raise ChainlabError(f"it cannot be loaded ({error}); delete .venv, and run local/setup.sh")
