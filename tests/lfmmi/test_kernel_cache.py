"""Kernels are compiled once, wherever the package lies and however many processes start."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import chainlab
from prerequisites import ROOT

pytestmark = pytest.mark.slow

# Like a real kernel, it depends on a neighbouring file, but it compiles in a moment.
PROBE = """
from chainlab.kernels.compilation import kernel
from chainlab.lfmmi.cpu.factor import FACTOR

@kernel
def scaled(x):
    return FACTOR * x

print(scaled(21), "cached" if scaled.stats.cache_hits else "compiled")
"""

PARITY = """
from lfmmi.synthetic import assert_same, random_problem

problem = random_problem(0, sequences=19, num_pdfs=37, states=20)
assert_same(problem.solve("numba"), problem.solve("torch"))
print("same")
"""


class Installation:
    """A copy of the package in which nothing can be cached."""

    def __init__(self, root):
        self.root = root
        self.kernels = root / "chainlab/lfmmi/cpu"
        source = Path(chainlab.__file__).parent
        shutil.copytree(source, root / "chainlab", ignore=shutil.ignore_patterns("__pycache__"))
        # Files in the way of folders stop even root, whom permissions would not.
        (self.kernels / "__pycache__").touch()
        (root / "blocked").touch()
        (self.kernels / "probe.py").write_text(PROBE)
        (self.kernels / "factor.py").write_text("FACTOR = 2\n")

    def start(self, script="import chainlab.lfmmi.cpu.probe", cache="cache", **variables):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
        environment |= {"XDG_CACHE_HOME": str(self.root / cache), "PYTHONPATH": str(ROOT / "tests")}
        return subprocess.Popen(
            [sys.executable, "-c", script],
            cwd=self.root,
            env=environment | variables,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).communicate()[0].strip()

    def cached(self):
        return sorted(path.name.split(".")[0] for path in self.root.glob("cache/**/*.nbi"))


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


def test_many_processes_fill_one_cache_at_once(installation):
    racing = [installation.start() for _ in range(6)]
    assert [process.communicate()[0].split()[0] for process in racing] == ["42"] * 6
    assert installation.run() == "42 cached"


def test_kernels_run_with_nowhere_to_cache_them(installation):
    assert installation.run(cache="blocked") == "42 compiled"


def test_other_processors_and_changed_sources_get_their_own_files(installation):
    assert installation.run() == "42 compiled"
    assert installation.run(NUMBA_CPU_NAME="generic") == "42 compiled"
    assert installation.cached() == ["probe", "probe"]
    (installation.kernels / "factor.py").write_text("FACTOR = 3\n")
    assert installation.run() == "63 compiled"


def test_the_real_kernels_need_no_vector_extension_and_are_all_cached(installation):
    assert installation.run(PARITY, NUMBA_CPU_NAME="generic") == "same"
    assert installation.cached() == ["cross_entropy", "denominator", "numerator"]
