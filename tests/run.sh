#!/usr/bin/env bash
# Sets up, then runs the tests. Arguments go to pytest; -n 0 runs one at a time.
#
# usage: tests/run.sh [--quick] [PYTEST_ARGUMENT]...
#   --quick  leave out the slow tests, which tests/quick.py defines. The rest take a few
#            minutes on two cores.
#
# CHAINLAB_TEST_FIXTURES=DIR keeps the tests' trained models in DIR, so that later runs start at
# once. Remove DIR after changing the code that makes them.
set -euo pipefail

if [[ ${1:-} == --help ]]; then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  exit
fi

root=$(cd "$(dirname "$0")/.." && pwd)
"$root/local/setup.sh" --dev
# shellcheck source=path.sh
source "$root/path.sh"

quick=
if [[ ${1:-} == --quick ]]; then
  quick=1
  shift
fi

# Without a compiler, the tests that need the binding skip and say so.
if [[ ! $quick ]] && command -v "${CXX:-c++}" >/dev/null; then
  "$root/local/build_kaldi_pybind.sh"
fi

python -m compileall -q "$root/pytorch/chainlab" # thousands of short processes import it
export OMP_WAIT_POLICY=passive # tests run side by side, so an idle thread must not spin
(($#)) || cd "$root"
workers=$(($(nproc) + 1)) # tests of schedulers and signals mostly wait
exec python -m pytest --numprocesses=$workers --maxprocesses=4 --dist=loadfile \
  --no-loadscope-reorder ${quick:+--quick} "$@"
