#!/usr/bin/env bats
# shellcheck disable=SC2016 # inner shells and jq expand the dollars
# mb stat beside perf stat, on a real PostgreSQL under pgbench. The server is the test's own, and
# listens only on a socket in its private folder.
load helpers
load cgroups

setup() {
    need_plain_build
    BIN=$(find /usr/lib/postgresql/*/bin /usr/bin -maxdepth 1 -name initdb -printf '%h\n' 2>/dev/null | head -1)
    [[ -x $BIN/pgbench ]] || skip "needs PostgreSQL"
    perf stat -e context-switches:k true 2>/dev/null || skip "needs perf, and the right to use it"
    # PostgreSQL refuses to run as root, and the path of a socket must be short.
    PGHOST=$(mktemp -d /tmp/mb-postgres.XXXXXX)
    export PGHOST PGUSER=mb PGDATABASE=postgres PGPORT=5432
    AS_SERVER=()
    if ((EUID == 0)); then
        chown 65534 "$PGHOST"
        AS_SERVER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    fi
    cd "$PGHOST" || return
    "${AS_SERVER[@]}" "$BIN/initdb" --no-sync --no-locale -A trust -U mb data >/dev/null
    "${AS_SERVER[@]}" "$BIN/pg_ctl" -s -w -D data -l log start \
        -o "-c listen_addresses= -k $PGHOST -c fsync=off -c autovacuum=off" 3>&-
    SERVER=$(head -1 data/postmaster.pid)
    "$BIN/pgbench" -iq 2>/dev/null
}

teardown() {
    [[ -z ${CLIENT:-} ]] || kill -KILL "$CLIENT"
    [[ -z ${SERVER:-} ]] || "${AS_SERVER[@]}" "$BIN/pg_ctl" -s -w -D data -m immediate stop
    remove_cgroup
    [[ -z ${AS_SERVER+set}${SERVER:-} ]] || rm -rf "$PGHOST"
}

# count_beside_perf TARGET...: two sessions are there before the tools attach, and others come and go
# while they count. The clients are stopped before and after, so that both tools see the same work.
count_beside_perf() {
    "$BIN/pgbench" -n -c 2 -T 600 >/dev/null 2>&1 3>&- &
    CLIENT=$!
    disown
    until (($(pgrep -cf -P "$SERVER" 'mb postgres') == 2)); do sleep 0.05; done
    kill -STOP "$CLIENT"
    sleep 0.2
    JSON=$BATS_TEST_TMPDIR/result.json
    perf stat -x, -o perf.csv -e task-clock,page-faults,context-switches,cpu-migrations \
        -p "$SERVER,$(pgrep -d, -P "$SERVER")" -- \
        "$MB" stat -q -o "$JSON" "$@" -- \
        sh -c 'kill -CONT "$0"; "$1" -n -S -C -t 100 >/dev/null; sleep 2; kill -STOP "$0"; sleep 0.3' "$CLIENT" "$BIN/pgbench"
    check_schema "$JSON"
    holds '.results[0] | .counters.context_switches.value > 300 and .counters.page_faults.value > 5000
        and (1e9 * (.metrics | .user_s.value + .sys_s.value) / .counters.task_clock_ns.value - 1 | fabs) < 0.001
        and .metrics.sys_s.value > 0'
}

# perf_count COUNTER
perf_count() {
    local event=${1%_ns}
    awk -F, -v event="${event/_/-}" '$3 == event { printf "%.0f", $1 * ($2 == "msec" ? 1e6 : 1) }' perf.csv
}

# agree COUNTER...: within 2%. perf may see a few more wake-ups, while mb starts and ends.
agree() {
    local counter ours theirs
    for counter in "$@"; do
        ours=$(jq ".results[0].counters.$counter.value" "$JSON")
        theirs=$(perf_count "$counter")
        echo "$counter: mb $ours, perf $theirs"
        holds "($ours - $theirs | fabs) <= 0.02 * $theirs + 3"
    done
}

@test "software events of PostgreSQL's processes under pgbench agree with perf stat within 2%" {
    count_beside_perf -p "$SERVER" --children --per-process
    agree task_clock_ns page_faults context_switches cpu_migrations
    holds '.results[0].processes | map(select(.counters.context_switches.value > 100)) | length >= 3'
}

@test "software events of PostgreSQL's cgroup under pgbench agree with perf stat within 2%" {
    new_cgroup cgroup2
    local pid
    for pid in "$SERVER" $(pgrep -P "$SERVER"); do
        echo "$pid" >"$GROUP/cgroup.procs"
    done
    count_beside_perf --cgroup "$GROUP"
    agree page_faults context_switches cpu_migrations
    # A cgroup's clock also runs during each context switch, some microseconds that the clocks of its
    # processes miss. tests/guest/aarch64 compares it with perf's clock of the same cgroup.
    holds ".results[0].counters | .context_switches.value as \$switches | .task_clock_ns.value
        | . > 0.98 * $(perf_count task_clock_ns) and . < 1.02 * $(perf_count task_clock_ns) + 20000 * \$switches"
}
