# Each runtime's service is restarted twice by the watchdog, and is then stopped.

# install_service RUNTIME FLAGS
install_service() {
  cat >"/etc/systemd/system/$1.service" <<END
[Service]
Type=notify
Environment=HOME=/tmp NO_COLOR=1 DENO_NO_UPDATE_CHECK=1 NODE_COMPILE_CACHE=/tmp/node-cache
ExecStart=/project/bin/$1 $2 /project/service.js $1
WatchdogSec=4
Restart=on-watchdog
RestartSec=0
LimitCORE=0
END
}
has_lived() { [ "$(cat "/tmp/$1.lives")" = 3 ] && is_running "$1"; }
live() {
  systemctl start $1
  report "$1 ready" state $1
  await has_lived $1
  report "$1 restarted" state $1
  systemctl stop $1
  report "$1 stopped" state $1
  report "$1 journal" journal --unit=$1
}

install_service deno "run --allow-all"
install_service bun
install_service node
systemctl daemon-reload
# They mostly wait, so they run side by side.
for runtime in deno bun node; do live $runtime >/tmp/$runtime.report & done
wait
cat /tmp/*.report
