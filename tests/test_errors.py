import importlib
import inspect
import pickle
import re
from pathlib import Path

import pytest

import chainlab
from chainlab.errors import ChainlabError, InputError
from chainlab.jobs.lock import Holder


def error_classes():
    """ChainlabError and all that derive from it, in whichever module."""
    package = Path(chainlab.__file__).parent
    for path in package.rglob("*.py"):
        if re.search(r"^class \w+\(.*Error", path.read_text(), re.MULTILINE):
            importlib.import_module(
                ".".join(path.relative_to(package.parent).with_suffix("").parts)
            )
    classes = [ChainlabError]
    for each in classes:
        classes += each.__subclasses__()
    return classes


def example_of(error_class):
    values = {"holder": Holder("host", 7, "space", 1, "token", None), "line": 3, "offset": 5}
    if not inspect.isfunction(error_class.__init__):
        return error_class("a problem")
    return error_class(**{x: values.get(x, x) for x in inspect.signature(error_class).parameters})


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_every_error_crosses_to_another_process_unchanged(protocol):
    classes = error_classes()
    assert InputError in classes
    for error in map(example_of, classes):
        error.add_note("a note")
        copy = pickle.loads(pickle.dumps(error, protocol))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
