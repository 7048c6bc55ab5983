#!/usr/bin/env bash
# Installs Grid Engine, Slurm and Open MPI from Debian for the cluster tests. Needs root, and is
# meant for CI machines. Starts no daemon: the tests run their own, in a private namespace.
set -euo pipefail

packages=(gridengine-{master,exec,client} slurmctld slurmd slurm-client munge openmpi-bin iproute2)

installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null |
  grep -cx installed || true)
[ "$installed" = "${#packages[@]}" ] && exit 0

# Debian starts a service when it is installed, unless this hook says no.
hook=/usr/sbin/policy-rc.d
if [ ! -e $hook ]; then
  trap 'rm -f $hook' EXIT
  printf '#!/bin/sh\nexit 101\n' >$hook
  chmod +x $hook
fi

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -y -qq -o DPkg::Lock::Timeout=300 --no-install-recommends "${packages[@]}"
