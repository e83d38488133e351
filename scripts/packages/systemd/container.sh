# A program as PID 1 of a namespace, in a root that has libraries, one port and no shell.
ROOT=/tmp/container

mkdir -p $ROOT/dev $ROOT/proc $ROOT/tmp
for folder in /lib /lib64 /usr/lib /project /sys; do
  [ -d $folder ] && mkdir -p $ROOT$folder && mount -o bind $folder $ROOT$folder
done
# Busybox mounts the new /proc only over a mount point.
mount -t tmpfs none $ROOT/proc
echo "${REQUEST}plug-usb"
await test -e /dev/ttyUSB0
cp -a /dev/null /dev/urandom /dev/ttyUSB0 $ROOT/dev
cp /bin/busybox $ROOT/sleep

# contain COMMAND...: runs it until it waits, and then stops it as a container engine would.
contain() {
  output=$(mktemp)
  env -i HOME=/tmp NO_COLOR=1 DENO_NO_UPDATE_CHECK=1 \
    /bin/unshare --pid --fork --mount-proc=$ROOT/proc /bin/chroot $ROOT "$@" >$output 2>&1 &
  parent=$!
  await grep -q waiting $output
  kill -TERM $(cat /proc/$parent/task/$parent/children)
  wait $parent
  code=$?
  cat $output
  return $code
}

report "deno container" contain /project/bin/deno run --allow-all /project/container.js
report "bun container" contain /project/bin/bun /project/container.js
report "node container" contain /project/bin/node --no-warnings /project/container.js
