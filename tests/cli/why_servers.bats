#!/usr/bin/env bats
# mb why on real servers and interpreters. Each server is the test's own, and listens only on a
# socket in the test's folder.
load helpers
load why

@test "PostgreSQL with one client waits for its log's flush" {
    need_plain_build
    local bin flushes_ms as_server=()
    bin=$(find /usr/lib/postgresql/*/bin /usr/bin -maxdepth 1 -name initdb -printf '%h\n' 2>/dev/null | head -1)
    [[ -x $bin/pgbench ]] || skip "needs PostgreSQL"
    [[ $(stat -fc %T .) != tmpfs ]] || skip "this tmpfs has no direct I/O"
    ((EUID != 0)) || as_server=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    export PGHOST=$WORK PGUSER=mb PGDATABASE=postgres PGPORT=5432
    "${as_server[@]}" "$bin/initdb" --no-sync --no-locale -A trust -U mb data >/dev/null
    background "${as_server[@]}" "$bin/postgres" -D data -c listen_addresses= -k "$WORK" \
        -c track_wal_io_timing=on 2>log
    until "$bin/pg_isready" -q; do sleep 0.05; done
    "$bin/pgbench" -iq 2>/dev/null
    "$bin/psql" -qc checkpoint -c "select pg_stat_reset_shared('wal')" >/dev/null
    why -p "$PID" -- "$bin/pgbench" -n -c 1 -T 2 >/dev/null
    # How the flush compares with the queries' own work depends on the disk.
    diagnosis 'cause("storage_wait") | .firm and (.module | endswith("postgres")) and
        (.evidence | contains("fdatasync"))'
    # PostgreSQL's own clock around its flushes, which version 18 no longer has in this view.
    flushes_ms=$("$bin/psql" -Atc 'select wal_sync_time from pg_stat_wal') || flushes_ms=
    [[ ! $flushes_ms ]] || diagnosis "(.functions[] | select(.name == \"fdatasync\").total.value) *
        .metrics.accounted_s.value * 10 / $flushes_ms | debug | . > 0.4 and . < 2.5"
    diagnosis '.metrics.idle_s.value > 3 * .metrics.time_s.value'
    diagnosis 'first.code | IN("sleep", "lock_wait", "peer_wait") | not'
}

@test "Redis with small requests is bound by its system calls, and without any is idle" {
    need_program redis-server
    background redis-server --port 0 --unixsocket socket --save '' >log
    until redis-cli -s socket ping &>/dev/null; do sleep 0.05; done
    why -p "$PID" -- redis-benchmark -s socket -q -n 60000 -t get >/dev/null
    diagnosis 'first | .code == "system_calls" and (.details.call | test("^(read|write|epoll)"))'
    why -t 0.6 -p "$PID"
    diagnosis '.causes == [] and warns("idle")'
}

@test "Python's threads wait for the interpreter's lock, and its sleep is a sleep" {
    "$PYTHON" -c 'import sys; sys.exit(not getattr(sys, "_is_gil_enabled", lambda: True)())'
    why -- "$PYTHON" -c 'import threading, time
def spin(end=time.time() + 0.8):
    while time.time() < end: sum(range(1000))
threads = [threading.Thread(target=spin) for _ in range(5)]
for thread in threads: thread.start()
for thread in threads: thread.join()'
    diagnosis 'first.code == "lock_wait"'
    why -- "$PYTHON" -c 'import time; time.sleep(0.5)'
    diagnosis 'first.code == "sleep"'
}

@test "Node.js has its hot function named, its pool idle, and its timers as sleeps" {
    need_program node
    cat >steps.js <<'JS'
function steps(n) { let count = 0; for (; n !== 1; count++) n = n % 2 ? 3 * n + 1 : n / 2; return count; }
const until = process.cpuUsage().user + 6e5;
while (process.cpuUsage().user < until) for (let n = 1; n < 5000; n++) steps(n);
JS
    why -- node --perf-basic-prof steps.js
    rm -f "/tmp/perf-$(jq '.results[0].threads[0].pid' "$JSON").map"
    diagnosis 'first | .code == "compute" and (.function | contains("steps"))'
    why -- node -e '(async () => { for (let i = 0; i < 40; i++) await new Promise(r => setTimeout(r, 20)) })()'
    diagnosis 'first.code == "sleep"'
}
