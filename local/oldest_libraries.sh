#!/usr/bin/env bash
# Runs the tests that use libraries most, with each library at the lowest version that
# pyproject.toml allows. torch, which is large, and the test tools stay those of .venv.
#
# usage: local/oldest_libraries.sh [PYTEST_OPTION]...
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1:-} == --help ]]; then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' local/oldest_libraries.sh
  exit
fi

# shellcheck source=path.sh
source path.sh

# usage: test_with EXTRA PYTEST_ARGUMENT...
test_with() {
  local oldest=$PWD/.venv/oldest-$1
  uv pip compile pyproject.toml --extra "$1" --python python --quiet \
    --resolution lowest-direct --only-binary :all: --excludes <(echo torch) |
    uv pip sync - --target "$oldest" --python python --quiet
  # A newer library in .venv may declare a plugin that the older one lacks.
  PYTHONPATH=$oldest PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -p xdist -q "${@:2}"
}

test_with enhance "$@" tests/test_base_install.py tests/audio/test_{containers,distortion,tracks}.py \
  tests/config tests/corpora/test_{manifests,timed}.py tests/networks tests/scoring \
  tests/text/test_{expressions,g2p,units}.py tests/training/test_tensorboard.py
# Apart, since transformers raises the versions of libraries that the base package has too.
test_with encoder "$@" tests/features/test_encoders.py -k 'frames_lie and wavlm'
