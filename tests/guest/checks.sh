# shellcheck shell=sh
# How the guests start, run their checks and report. The scripts that boot them look for "all passed".
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp
chmod 1777 /tmp
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup
passes=0
failures=0

# check FUNCTION [ARGUMENT...]: one test. Its output is shown only if it fails.
check() {
    if "$@" >/tmp/log 2>&1; then
        echo "ok $*"
        passes=$((passes + 1))
    else
        echo "not ok $*"
        cat /tmp/log
        failures=$((failures + 1))
    fi
}

finish() {
    [ "$passes" -eq 0 ] || [ "$failures" -ne 0 ] || echo "all passed"
    poweroff -f
}
