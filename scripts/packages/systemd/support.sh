# What the guests' scripts share. They only act and report: systemd.test.ts judges.
export PATH=/project/bin:/bin:/usr/bin:/sbin SYSTEMD_PAGER= SYSTEMD_COLORS=0

# report NAME COMMAND...
report() {
  echo "== $1"
  shift
  "$@" 2>&1
  echo "status $?"
}
await() { for _ in $(seq 120); do "$@" && return; sleep 0.5; done; false; }
state() { systemctl show -p ActiveState,Result,NRestarts,StatusText "$1"; }
is_running() { systemctl is-active --quiet "$1"; }
journal() { journalctl --sync && journalctl --output=cat "$@"; }
