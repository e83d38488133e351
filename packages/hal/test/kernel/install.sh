#!/bin/sh
# Installs what the kernel tests need on Debian 12, x86_64 or aarch64. Run it as root.
set -eu

case "$(uname -m)" in
  x86_64) qemu=qemu-system-x86 ;;
  aarch64) qemu=qemu-system-arm ;;
  *) echo "The kernel tests run on x86_64 and aarch64, not $(uname -m)." >&2; exit 1 ;;
esac

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
# The kernel's own build tools are unpacked, not installed, so their libraries are named here.
apt-get install -qq --yes --no-install-recommends \
  "$qemu" busybox-static cpio kmod make gcc gcc-12 libc6-dev libelf1 libssl3 libatomic1 xz-utils \
  can-utils iproute2
