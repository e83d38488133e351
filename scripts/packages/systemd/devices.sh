# The manual's udev rules, and its changes to the gateway's unit, for a service with other devices.
printf 'gpio:x:901:\ni2c:x:902:\nspi:x:903:\n' >>/etc/group
mkdir -p /sys/kernel/config/gpio-sim/chip/bank0
echo 1 >/sys/kernel/config/gpio-sim/chip/live
/sbin/ip link add can0 up type vcan
cp /project/manual.rules /etc/udev/rules.d/60-devices.rules
udevadm control --reload
udevadm trigger --settle -s gpio -s i2c-dev -s spidev -s pwm

cat >/open-devices.sh <<'END'
for kind in gpiochip i2c- spidev; do
  set -- /dev/$kind*
  [ -c $1 ] && true <>$1 && echo "opened $kind"
done
/usr/bin/cansend can0 123#00 && echo "opened can"
cd /sys/class/pwm/pwmchip0 && echo 0 >export || exit
for _ in $(seq 120); do (echo 1000000 >pwm0/period) 2>/dev/null && break; sleep 0.5; done
echo "opened pwm with period $(cat pwm0/period)"
END
{
  grep -Ev '^(ProtectKernelTunables|ExecStart|Restart)' /project/deploy/pendant-gateway.service
  printf '[Service]\nType=oneshot\nExecStart=/bin/sh /open-devices.sh\n'
  echo StandardOutput=file:/devices.report
  cat /project/manual.settings
} >/etc/systemd/system/devices.service
systemctl daemon-reload
systemctl start devices
report devices cat /devices.report
