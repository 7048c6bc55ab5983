#!/usr/bin/env bash
# Sets up, then runs the tests. Arguments go to pytest; -n 0 runs one at a time.
#
# usage: tests/run.sh [PYTEST_ARGUMENT]...
#
# CHAINLAB_TEST_FIXTURES=DIR keeps the tests' trained models in DIR, so that later runs start at
# once. Remove DIR after changing the code that makes them.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
"$root/local/setup.sh" --dev
# shellcheck source=path.sh
source "$root/path.sh"

# Without a compiler, the tests that need the binding skip and say so.
if command -v "${CXX:-c++}" >/dev/null; then
  "$root/local/build_kaldi_pybind.sh"
fi

python -m compileall -q "$root/pytorch/chainlab" # thousands of short processes import it
export OMP_WAIT_POLICY=passive # tests run side by side, so an idle thread must not spin
(($#)) || cd "$root"
workers=$(($(nproc) + 1)) # tests of schedulers and signals mostly wait
exec python -m pytest --numprocesses=$workers --maxprocesses=4 --dist=loadfile \
  --no-loadscope-reorder "$@"
