#!/usr/bin/env bash
# Runs the tests that use libraries most, with each library at the lowest version that
# pyproject.toml allows, and then at the highest, which is what pip gives a user. torch, which is
# large, and the test tools stay those of .venv.
#
# usage: local/other_versions.sh [PYTEST_OPTION]...
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1:-} == --help ]]; then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' local/other_versions.sh
  exit
fi

# shellcheck source=path.sh
source path.sh

# usage: test_with RESOLUTION EXTRA PYTEST_ARGUMENT...
test_with() {
  local libraries=$PWD/.venv/$1-$2
  uv pip compile pyproject.toml --extra "$2" --python python --quiet \
    --resolution "$1" --only-binary :all: --excludes <(echo torch) |
    uv pip sync - --target "$libraries" --python python --quiet
  # A library in .venv may declare a plugin that its other version lacks.
  PYTHONPATH=$libraries PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -p xdist -q "${@:3}"
}

test_with lowest-direct enhance "$@" tests/test_base_install.py \
  tests/audio/test_{containers,distortion,tracks}.py tests/features/test_front_ends.py \
  tests/config tests/corpora/test_{manifests,timed}.py tests/networks tests/scoring \
  tests/text/test_{expressions,g2p,units}.py tests/training/test_tensorboard.py
# Apart, since transformers raises the versions of libraries that the base package has too.
test_with lowest-direct encoder "$@" tests/features/test_encoders.py -k 'frames_lie and wavlm'
for resolution in lowest-direct highest; do
  test_with $resolution serve "$@" tests/recognition/test_serve.py -k 'openais or own_grammar'
done
