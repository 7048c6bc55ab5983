"""`chainlab doctor`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version

from chainlab.cli.parsing import Parser
from chainlab.doctor import machine
from chainlab.errors import ChainlabError

Check = tuple[str, Callable[[], str]]


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "chainlab doctor",
        "Check this machine, and give the cure for each failure. Run it on a node with a GPU too.",
    )
    parser.add_argument(
        "--benchmark",
        action="store_true",
        help="check all that runs on a GPU against the CPU, and time it; needs no Kaldi or network",
    )
    given = parser.parse_args(arguments)
    print(f"chainlab {version('chainlab')}")
    failures, width = 0, 40 if given.benchmark else 16
    for name, check in _checks(given.benchmark):
        try:
            print(f"ok      {name:{width}}{check()}", flush=True)
        except Exception as error:  # drivers raise all kinds, and the rest may still work
            failures += 1
            kind = "" if isinstance(error, ChainlabError | OSError) else f"{type(error).__name__}: "
            print(f"FAILED  {name:{width}}{kind}{error}", flush=True)
    return 1 if failures else 0


def _checks(benchmark: bool) -> Iterator[Check]:
    yield "Python", machine.python
    yield "disk", machine.disk
    yield "shared memory", machine.shared_memory
    if not benchmark:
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
    if benchmark:
        from chainlab.doctor.cuda_paths import checks
        from chainlab.doctor.timings import timings

        cpu, *gpus = devices.devices()
        for gpu in gpus[:1]:
            yield from ((f"{gpu} {name}", check) for name, check in checks(gpu))
        for device in (cpu, *gpus[:1]):
            yield from ((f"{device} {name}", timing) for name, timing in timings(device))


def _cannot_load(error: Exception) -> str:
    raise ChainlabError(f"it cannot be loaded ({error}); delete .venv, and run local/setup.sh")
