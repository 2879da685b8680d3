#!/usr/bin/env bats
# The programs that mb starts: signals, leftovers, the terminal, complaints and suspension.
# shellcheck disable=SC2016,SC2154  # other shells expand those words, and bats sets stderr

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir tmp
    export TMPDIR=$PWD/tmp
    # Three descendants that are hard to end: deaf, in another group, and in another session.
    cat >family <<'END'
#!/bin/sh
sh -c 'trap "" INT TERM HUP; echo $$ >>pids; [ -e deaf ] && exec sleep 60' &
timeout 60 sh -c 'echo $$ >>pids; exec sleep 60' &
setsid sh -c 'echo $$ >>pids; exec sleep 60' &
sh -c 'echo $$ >>pids; exec sleep 60'
END
    chmod +x family
}

await_lines() {
    until [[ -e $2 && $(wc -l <"$2") -ge $1 ]]; do sleep 0.01; done
}

all_ended() {
    local pid
    while read -r pid; do
        [[ ! -e /proc/$pid ]] || return 1
    done <pids
}

# ends_everything SIGNAL ARGS...: mb dies of the signal, and leaves no process and no folder.
ends_everything() {
    local pid code=0
    rm -f pids
    "$MB" "${@:2}" >/dev/null 2>&1 3>&- &
    pid=$!
    await_lines 4 pids
    kill "-$1" "$pid"
    wait "$pid" || code=$?
    [[ $code -eq $((128 + $(kill -l "$1"))) && -z $(ls -A tmp) ]]
    all_ended
}

# warns_when_suspended ARGS...: keeps stopping and continuing mb, which must warn of it.
warns_when_suspended() {
    "$MB" "$1" -o out.json "${@:2}" >/dev/null 2>&1 3>&- &
    local pid=$!
    while kill -STOP "$pid" 2>/dev/null && sleep 0.02 && kill -CONT "$pid"; do sleep 0.03; done
    wait "$pid"
    holds '.results | length > 0 and all(any(.warnings[]; .code == "suspended"))' out.json
}

on_terminal() {
    need_program script
    SHELL=/bin/sh script -qec "$1" /dev/null </dev/null
}

@test "a signal ends every descendant, and leaves no temporary folder" {
    echo 'stat -- ./family' >suite
    for signal in INT TERM HUP; do
        ends_everything "$signal" compare --exec './family; true' --exec './family; true'
        ends_everything "$signal" run suite
    done
    ends_everything TERM compare -t 50 --exec ./family --exec ./family
    ends_everything TERM stat -- ./family
}

@test "a descendant that ignores signals is killed" {
    touch deaf
    ends_everything TERM compare --exec ./family --exec ./family
}

@test "a second signal kills the command of stat, which may otherwise take its time" {
    "$MB" stat -- sh -c 'trap "" TERM; echo $$ >>pids; exec sleep 60' 2>/dev/null 3>&- &
    local pid=$! code=0
    await_lines 1 pids
    kill "$pid"
    sleep 1.2
    run ! all_ended
    kill "$pid"
    wait "$pid" || code=$?
    [[ $code -eq 143 ]]
    all_ended
}

@test "a timeout ends every descendant" {
    refuses "still running at the end of --timeout" compare -t 0.5 --exec ./family --exec ./family
    all_ended
}

@test "compare ends what its commands left running, but not a child that it was started with" {
    local command='sleep 60 & echo $! >>pids'
    run sh -c 'sleep 60 >/dev/null 2>&1 3>&- & echo $! >older; exec "$@"' sh \
        "$MB" compare -t 0.2 --exec "$command" --exec "$command"
    kill "$(<older)"
    [[ -s pids ]]
    all_ended
}

@test "under nohup, a hangup changes nothing" {
    nohup "$MB" stat -o out.json -- sh -c 'kill -HUP $PPID' >/dev/null 2>&1
    holds '.interrupted | not' out.json
}

@test "a hangup completes a recording" {
    "$MB" record -i 0.02 -l r.gz 3>&- &
    local pid=$! code=0
    until [[ -s r.gz ]]; do sleep 0.01; done
    kill -HUP "$pid"
    wait "$pid" || code=$?
    [[ $code -eq 129 ]]
    gzip -t r.gz
}

@test "a command with a time limit can use the terminal" {
    run on_terminal "$MB compare -t 1 -o out.json --exec 'bash --norc -ic exit' --exec 'bash --norc -ic exit'"
    holds '.pairs >= 1' out.json
}

@test "a pipeline whose first program is missing is an error, not a speed-up" {
    refuses "no-such-program" compare --exec 'sleep 0.03 | cat' --exec 'no-such-program | cat'
    refuses "a part of it failed" compare --exec 'sleep 0.03 | cat' --exec 'cat <missing; true'
}

@test "what a command complains of is quoted, though its pipeline succeeds" {
    run mb compare -t 1 --exec 'true | cat' --exec 'cat missing | cat'
    says "$output" "command_stderr" "missing:"
}

@test "a script's missing interpreter is named, and so is a Windows line end" {
    printf '#!/bin/sh\r\ntrue\r\n' >crlf
    printf '#!/usr/bin/env bash\r\ntrue\r\n' >env-crlf
    printf '#! /no/such/python\n' >missing
    chmod +x crlf env-crlf missing
    refuses "line end (CRLF), so the interpreter /bin/sh is not" stat -- ./crlf
    refuses "line end (CRLF), so the interpreter /bin/sh is not" compare --exec ./crlf --exec true
    refuses "names the interpreter /no/such/python" stat -- ./missing
    refuses "line end (CRLF), so the interpreter bash is not" stat -- ./env-crlf
}

@test "a suspended probe or suite says so, and an undisturbed one does not" {
    warns_when_suspended mem --rand --size 1M --repeat 1 -t 0.3
    warns_when_suspended groupby --rows 10K -t 0.3
    warns_when_suspended lock --mode mutex -t 0.3
    warns_when_suspended io . --size 1M -t 0.3
    echo 'stat -- sleep 0.3' >suite
    warns_when_suspended run --rounds 1 suite
    mb_json mem --rand --size 1M -t 0.05
    holds 'all(.results[].warnings[]; .code != "suspended")'
}

@test "stat says so when it, or only its command, was suspended" {
    warns_when_suspended stat -- sleep 0.3
    mb_json stat -- sh -c '(until grep -q stopped /proc/$$/status; do sleep 0.01; done; sleep 0.1
        kill -CONT $$) & kill -STOP $$'
    holds 'any(.results[0].warnings[]; .code == "suspended")'
}

@test "compare --exec says when it was suspended, and gives no verdict" {
    run -0 mb compare -t 1 -o out.json --exec true \
        --exec 'kill -STOP $PPID; sleep 0.05; kill -CONT $PPID'
    says "$output" "(suspended)" "Not judged"
    holds 'any(.warnings[]; .code == "suspended") and all(.comparisons[]; .verdict == "inconclusive")' out.json
}

@test "stat's help names the way to keep its JSON apart from the command's output" {
    says "$(mb stat --help)" "-o FILE saves the JSON apart from the command's output"
    run -0 --separate-stderr mb stat -o out.json -- echo x
    [[ $output == x ]]
    holds '.results[0].check.ok' out.json
    mb stat --json -- echo x >mixed
    [[ $(head -1 mixed) == x ]]
    tail -n +2 mixed >out.json
    holds '.results[0].check.ok' out.json
}
