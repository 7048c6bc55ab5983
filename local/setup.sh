#!/usr/bin/env bash
# Makes the checkout's Python environment, .venv, at the versions in local/constraints.txt.
# It returns at once if the environment is current. run.sh and path.sh call it.
#
# usage: local/setup.sh [--encoder | --enhance | --dev]
#   With no flag it installs the extra `train`, which has all that CTC and ONNX need too.
#   --encoder, --enhance  also install what training on an encoder, or an enhancer, needs
#   --dev                 both of those, and the tools for tests and linters
#
# CHAINLAB_TORCH=cpu, cu126 or cu130 chooses the build of torch, and is remembered. `system` uses
# the torch of the Python on PATH, and `auto` asks this machine's driver, as the first run does.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv
log=$venv/setup.log
case ${1:-} in
  "" | --train | --ctc | --onnx) part=train ;;
  --encoder | --enhance | --dev) part=${1#--} ;;
  -h | --help) sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" && exit ;;
  *) echo "usage: $0 [--encoder | --enhance | --dev]" >&2 && exit 2 ;;
esac

# A virtual environment cannot be moved, so its place is part of its version.
wanted="$root $(cat "$root/pyproject.toml" "$root/local/constraints.txt" | cksum)"
installed=$(cat "$venv/torch_build" 2>/dev/null) || true
build=$installed
[[ $build && ! ${CHAINLAB_TORCH:-} ]] || build=$("$root/local/torch_build.sh")
is_current() {
  [[ -x $venv/bin/python && $(cat "$venv/$part.done" 2>/dev/null) == "$wanted" ]] &&
    [[ $(cat "$venv/torch_build" 2>/dev/null) == "$build" ]]
}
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
  # Unlike --system-site-packages, this works for a torch that is in another virtual environment.
  [[ $build != system ]] ||
    "$python" -c 'import pathlib, torch; print(pathlib.Path(torch.__file__).parents[1])' \
      >"$("$venv/bin/python" -c 'import site; print(site.getsitepackages()[0])')/system_torch.pth" ||
    return
  echo "$root" >"$venv/created.done"
}

install() {
  local pins=$root/local/constraints.txt
  if [[ $build == system ]]; then
    grep -vE '^(torch|triton)==' "$pins" >"$venv/constraints.txt"
    pins=$venv/constraints.txt
  fi
  "$venv/bin/python" -m pip install --no-compile --constraint "$pins" "$@"
}

# PyPI's own torch is the build for CUDA 13, and is several gigabytes larger than the CPU's.
install_torch() {
  local pin
  pin=$(grep '^torch==' "$root/local/constraints.txt")
  case $build in
    system) "$venv/bin/python" -c 'import torch' && return ;;
    cu130)
      [[ $installed == cu130 ]] || "$venv/bin/python" -m pip uninstall --yes torch
      install "$pin" && return
      ;;
    *)
      install "$pin+$build" && return
      install "$pin+$build" --index-url "https://download.pytorch.org/whl/$build" --no-deps && return
      [[ $build == cpu ]] && install "$pin" && return
      ;;
  esac
  return 1
}

mkdir -p "$venv"
exec 9>"$venv/setup.lock"
flock 9
is_current && exit

echo "Setting up $venv, which takes a few minutes once." >&2
exec 1>>"$log"
if [[ ! -x $venv/bin/python || $(cat "$venv/created.done" 2>/dev/null) != "$root" ]] ||
  [[ $installed != "$build" && "$installed $build" == *system* ]]; then
  create_environment || fail "could not create a virtual environment"
fi
glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc=none
if [[ ! $glibc =~ ^glibc\ 2\.([0-9]+) ]] || ((BASH_REMATCH[1] < 28)); then
  fail "torch needs glibc 2.28 or newer, and this system has $glibc; use a newer one or a container"
fi
install_torch 2>&1 || fail "could not install torch's build $build; CHAINLAB_TORCH chooses another"
echo "$build" >"$venv/torch_build"
(cd "$root" && install --editable ".[$part]") 2>&1 || fail "could not install chainlab"
# Most of pip's time would go on this, on one core. Some packages hold files for other Pythons.
"$venv/bin/python" -m compileall -qq -j 0 -x '/site-packages/.*/tests/' "$venv/lib" 2>&1 || true
if nvidia-smi -L 2>/dev/null && ! "$venv/bin/python" -c \
  'import torch; torch.ones(1, device="cuda").add(1).item()' 2>&1; then
  echo "warning: torch cannot use this machine's GPU; 'chainlab doctor' says why" >&2
fi
echo "$wanted" | tee "$venv/train.done" >"$venv/$part.done"
