#!/usr/bin/env bash
# Prints the build of torch that suits this machine's driver and cards: cpu, cu126 or cu130.
# CHAINLAB_TORCH names one instead, as on a login node whose jobs have GPUs; or it is `system`.
#
# usage: local/torch_build.sh
set -euo pipefail

if (($#)); then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  exit
fi

case ${CHAINLAB_TORCH:-auto} in
  auto) ;;
  cpu | cu1[0-9][0-9] | system) echo "$CHAINLAB_TORCH" && exit ;;
  *) echo "CHAINLAB_TORCH is $CHAINLAB_TORCH; use auto, cpu, cu126, cu130 or system" >&2 && exit 1 ;;
esac

if ! cards=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null) ||
  [[ ! $cards ]]; then
  echo cpu
  exit
fi

# CUDA 13 needs driver 580, and has no code below compute capability 7.5. CUDA 12.6 has none from 10.
awk -F', *' '
  $1 + 0 < 580 || $2 < 7.5 { needs_12 = 1 }
  $2 >= 10 { needs_13 = 1 }
  END {
    if (!(needs_12 && needs_13)) { print needs_12 ? "cu126" : "cu130"; exit }
    print "No build of torch suits this machine: a Blackwell card needs CUDA 13, and so driver 580" \
      " and no card older than Turing. Upgrade, or choose with CHAINLAB_TORCH=cpu." >"/dev/stderr"
    exit 1
  }' <<<"$cards"
