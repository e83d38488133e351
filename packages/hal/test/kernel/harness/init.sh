#!/bin/busybox sh
# The guest's first process: loads the drivers, mounts the project, runs /script and powers off.
/bin/busybox --install -s /bin
export PATH=/project/node_modules/.bin:/sbin:/usr/bin:/bin HOME=/tmp NO_COLOR=1 DENO_NO_UPDATE_CHECK=1
export NODE_COMPILE_CACHE=/tmp/node-cache
trap 'poweroff -f' EXIT
set -e

mkdir -p /proc /sys /dev /tmp /project
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
for module in /modules/*; do
  case $module in
    *i2c-stub.ko) insmod "$module" chip_addr=0x50 ;;
    *softdog.ko) insmod "$module" soft_noboot=1 ;;
    *) insmod "$module" ;;
  esac
done
mount -t configfs configfs /sys/kernel/config
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,cache=loose,ro project /project

cd /project
echo "Linux $(uname -rm)"
# It runs in this process, so that it can hand the guest over to another init.
set +e
. /script
