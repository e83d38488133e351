# The gateway, from its own unit file and udev rule, on an emulated USB adapter.
GATEWAY=pendant-gateway.service
UNIT=/etc/systemd/system/$GATEWAY

property() { systemctl show -P "$1" $GATEWAY; }
connections() { journal --unit=$GATEWAY | grep -c "^$1.*: connected"; }
has_more() { [ "$(connections "$1")" -gt "$2" ]; }
# The adapter echoes, so the gateway reads what is written to its port.
relay() {
  clients=$(connections client)
  sentences=$(mktemp)
  sleep 1000 | nc 127.0.0.1 10110 >$sentences &
  await has_more client "$clients"
  printf '$GPTXT,1*52\r\n' >/dev/nmea
  await test -s $sentences
  cat $sentences
}
is_fed_since() { [ "$(property WatchdogTimestampMonotonic)" -gt "$1" ]; }
exercise() {
  report "gateway $1 ready" state $GATEWAY
  fed=$(property WatchdogTimestampMonotonic)
  report "gateway $1 confinement" \
    grep -E '^(Uid|CapBnd|NoNewPrivs|Seccomp):' "/proc/$(property MainPID)/status"
  report "gateway $1 relay" relay
  report "gateway $1 fed" await is_fed_since "$fed"
  report "gateway $1 later" state $GATEWAY
}
stop() {
  invocation=$(property InvocationID)
  systemctl stop $GATEWAY
  report "gateway $1 stopped" state $GATEWAY
  report "gateway $1 journal" journal "_SYSTEMD_INVOCATION_ID=$invocation"
}
start_as() {
  printf '[Service]\nExecStart=\nExecStart=/project/bin/%s\n' "$*" >$UNIT.d/command.conf
  systemctl daemon-reload
  systemctl start $GATEWAY
}

mkdir -p /usr/local/bin $UNIT.d
ln -s /project/bin/pendant-gateway /usr/local/bin/
cp /project/deploy/$GATEWAY $UNIT
sed s/YOUR-SERIAL/$USB_SERIAL_NUMBER/ /project/deploy/70-pendant-gateway.rules \
  >/etc/udev/rules.d/70-pendant-gateway.rules
report verify systemd-analyze verify $UNIT
report security systemd-analyze security --offline=true --threshold=20 $UNIT
# A shorter timeout makes for a shorter wait for a feed.
printf '[Service]\nWatchdogSec=6\n' >$UNIT.d/watchdog.conf
systemctl daemon-reload
udevadm control --reload

echo "${REQUEST}plug-usb"
await is_running $GATEWAY
report "udev properties" udevadm info --query=property /dev/nmea
report "udev device" stat -L -c "%G %a" /dev/nmea
exercise bun
echo "${REQUEST}unplug-usb"
await test ! -e /dev/nmea
echo "${REQUEST}plug-usb"
await has_more /dev/nmea 1
report "replugged relay" relay
report replugged state $GATEWAY
stop bun

for command in "deno run --allow-ffi --allow-net" node; do
  start_as $command /project/gateway.js --port /dev/nmea --serve 10110
  exercise "${command%% *}"
  stop "${command%% *}"
done

udevadm trigger --action=add --settle /dev/ttyS0
report "other device" stat -c "%G %a" /dev/ttyS0
report "other start" start_as pendant-gateway --port /dev/ttyS0
systemctl stop $GATEWAY
report "other journal" journal --unit=$GATEWAY --lines=10
