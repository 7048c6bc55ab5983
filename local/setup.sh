#!/usr/bin/env bash
# Makes the checkout's Python environment, .venv, at the versions in local/constraints.txt.
# It returns at once if the environment is current. run.sh and path.sh call it.
#
# usage: local/setup.sh [--ctc | --encoder | --enhance | --onnx | --dev]
#   --ctc, --encoder, --enhance, --onnx  also install what that task, front end or export needs
#   --dev                                all of those, and the tools for tests and linters
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv
log=$venv/setup.log
case ${1:-} in
  "") part=base extras= ;;
  --ctc | --encoder | --enhance | --onnx | --dev) part=${1#--} extras="[${1#--}]" ;;
  -h | --help) sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" && exit ;;
  *) echo "usage: $0 [--ctc | --encoder | --enhance | --onnx | --dev]" >&2 && exit 2 ;;
esac

# A virtual environment cannot be moved, so its place is part of its version.
wanted="$root $(cat "$root/pyproject.toml" "$root/local/constraints.txt" | cksum)"
is_current() { [[ -x $venv/bin/python && $(cat "$venv/$part.done" 2>/dev/null) == "$wanted" ]]; }
is_current && exit

fail() {
  tail -n 15 "$log" >&2
  echo "Set-up failed: $1. The whole log is $log; run the command again to go on." >&2
  exit 1
}

find_python() {
  local name
  for name in python3 python3.11 python3.12 python3.13 python3.14 python; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name" && return
    fi
  done
  return 1
}

create_environment() {
  local python
  python=$(find_python) || fail "chainlab needs Python 3.11 or newer on PATH"
  rm -rf "${venv:?}"/{bin,lib,lib64,*.done}
  if ! "$python" -m venv "$venv"; then
    # Debian and Ubuntu ship Python without ensurepip, and adding it takes root.
    "$python" -m venv --without-pip "$venv" &&
      "$python" -c 'import sys, urllib.request as web; web.urlretrieve(*sys.argv[1:])' \
        https://bootstrap.pypa.io/pip/pip.pyz "$venv/pip.pyz" &&
      "$venv/bin/python" "$venv/pip.pyz" install pip || return
  fi
  echo "$root" >"$venv/created.done"
}

install() {
  "$venv/bin/python" -m pip install --no-compile --constraint "$root/local/constraints.txt" "$@"
}

# The default torch is built for CUDA 13. It is several gigabytes larger than the CPU's, and does
# not work with a CUDA 12 driver.
install_torch() {
  local pin driver build=cpu
  pin=$(grep '^torch==' "$root/local/constraints.txt")
  if driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null); then
    build=cu126
    ((${driver%%.*} < 580)) || build=
  fi
  if [[ $build ]]; then
    install "$pin+$build" && return
    install "$pin+$build" --index-url "https://download.pytorch.org/whl/$build" --no-deps && return
  fi
  install "$pin"
}

mkdir -p "$venv"
exec 9>"$venv/setup.lock"
flock 9
is_current && exit

echo "Setting up $venv, which takes a few minutes once." >&2
exec 1>>"$log"
if [[ ! -x $venv/bin/python || $(cat "$venv/created.done" 2>/dev/null) != "$root" ]]; then
  create_environment || fail "could not create a virtual environment"
fi
install_torch 2>&1 || fail "could not install torch"
(cd "$root" && install --editable ".$extras") 2>&1 || fail "could not install chainlab"
# Most of pip's time would go on this, on one core. Some packages hold files for other Pythons.
"$venv/bin/python" -m compileall -qq -j 0 -x '/site-packages/.*/tests/' "$venv/lib" 2>&1 || true
if nvidia-smi -L 2>/dev/null && ! "$venv/bin/python" -c \
  'import sys, torch; sys.exit(not torch.cuda.is_available())'; then
  echo "warning: torch cannot use this machine's GPU, so training will run on the CPU" >&2
fi
echo "$wanted" | tee "$venv/base.done" >"$venv/$part.done"
