#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'EOF'
Usage: local/build_kaldi_pybind.sh [--force]

Compiles kaldi_pybind, the optional binding to Kaldi's own LF-MMI code, and installs it into the
python that path.sh puts on PATH. Does nothing if that is current, unless --force is given.

Kaldi is the one at $KALDI_ROOT (a conda prefix, or a source tree built with shared libraries), or
else the one whose nnet3-chain-train is on PATH. Needs a C++17 compiler: $CXX, or c++.
EOF
}

fail() {
  echo "$0: $1" >&2
  exit 1
}

force=false
case "$*" in
  "") ;;
  --force) force=true ;;
  -h | --help) usage; exit 0 ;;
  *) usage >&2; exit 2 ;;
esac

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -f $checkout/path.sh ]]; then
  # shellcheck source=/dev/null
  . "$checkout/path.sh"
fi

if [[ -z ${KALDI_ROOT:-} ]]; then
  program=$(command -v nnet3-chain-train) ||
    fail "found no Kaldi: set KALDI_ROOT, or run ./run.sh once to install it"
  # PREFIX/bin/PROGRAM in a conda prefix, ROOT/src/chainbin/PROGRAM in a source tree.
  folder=$(dirname "$(realpath "$program")")
  KALDI_ROOT=${folder%/bin}
  KALDI_ROOT=${KALDI_ROOT%/src/chainbin}
fi
[[ -d $KALDI_ROOT ]] || fail "KALDI_ROOT is $KALDI_ROOT, which is not a folder"
KALDI_ROOT=$(realpath "$KALDI_ROOT")

sources=("$checkout"/pytorch/kaldi_pybind/{kaldi_pybind.cc,pyproject.toml,setup.py})
stamp=$(cat "${sources[@]}" - <<<"$KALDI_ROOT" | sha256sum | cut -c 1-16)
installed_stamp() { python -c 'import kaldi_pybind; print(kaldi_pybind.build_stamp)'; }
if ! $force && [[ $(installed_stamp 2>/dev/null) == "$stamp" ]]; then
  echo "kaldi_pybind is current"
  exit 0
fi

compiler=${CXX:-c++}
command -v "${compiler%% *}" >/dev/null || fail "found no C++ compiler: install g++, or set CXX"
pip_options=(--quiet --disable-pip-version-check --force-reinstall --no-deps)
if python -c 'import pybind11, setuptools' 2>/dev/null; then
  pip_options+=(--no-build-isolation)
fi

# Built from a copy, so that the checkout may be read-only and no stale object is ever reused.
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
cp "${sources[@]}" "$build"
echo "Building kaldi_pybind against $KALDI_ROOT"
KALDI_ROOT=$KALDI_ROOT KALDI_PYBIND_STAMP=$stamp python -m pip install "${pip_options[@]}" "$build"
[[ $(installed_stamp) == "$stamp" ]] || fail "kaldi_pybind was built, but does not import"
