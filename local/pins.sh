#!/usr/bin/env bash
# Keeps local/constraints.txt, the versions that local/setup.sh installs.
#
# usage: local/pins.sh update [UV_OPTION]... | check
#   update  resolve pyproject.toml again, keeping each pin that still fits.
#           Add --upgrade, or --upgrade-package NAME, for newer versions.
#   check   fail unless the pins resolve with PyPI's torch on each Python that we support, and
#           all that users install has a wheel there, so that they need no compiler. An
#           environment with torch's CPU build cannot show that, as it needs fewer packages.
set -euo pipefail
cd "$(dirname "$0")/.."
pins=local/constraints.txt

usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' local/pins.sh
}

resolve() {
  .venv/bin/uv pip compile pyproject.toml --python .venv/bin/python --quiet \
    --no-header --no-annotate "$@"
}

case ${1:-} in
  update)
    resolve --extra dev --universal --python-version 3.11 --output-file $pins "${@:2}" >/dev/null
    # Each CUDA build of torch asks for its own versions of these.
    sed -i -E -e '/^(nvidia|cuda)-/d' -e '1i # Written by local/pins.sh. pyproject.toml has the ranges.' $pins
    ;;
  check)
    for version in 3.11 3.12 3.13; do
      target=(--python-version "$version" --python-platform x86_64-manylinux_2_28 --constraint "$pins")
      resolve "${target[@]}" --extra dev >/dev/null
      resolve "${target[@]}" --extra encoder --extra enhance --only-binary :all: >/dev/null
    done
    ;;
  --help) usage ;;
  *) usage && exit 2 ;;
esac
