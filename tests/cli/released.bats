#!/usr/bin/env bats
# Two promises to the users of the first release (commit 2106ff3): a program written against it
# keeps working, and whatever it stored still opens. tests/released/ holds what it accepted and
# wrote. Those files change only where the release was wrong.
load helpers
load monitor

RELEASED=$ROOT/tests/released

teardown() {
    stop_started
}

keeps() {
    TMPDIR=$BATS_TEST_TMPDIR "$PYTHON" "${2:-$RELEASED}/promises.py" "$MB" "$1"
}

@test "every command, option and choice of the release is still accepted" {
    need_plain_build
    keeps options
}

@test "the release's command lines give the same exit status and JSON fields" {
    need_plain_build
    keeps runs
}

@test "the release's results open whole, and show the same figures" {
    keeps stored
}

@test "the release's results and verdicts fit today's schemas" {
    for name in suite stat io-write compare compare-exec fleet; do
        check_schema "$RELEASED/saved/$name.json"
    done
    check_queued_schemas
}

@test "the release's warnings and findings keep their codes" {
    while read -r code; do
        grep -rqF --include='*.c' "\"$code\"" "$ROOT"/{cmd,probes,src} || says "no code" "$code"
    done < <(xargs -n 1 <"$RELEASED/codes.txt")
}

@test "the dashboard keeps the release's routes" {
    [[ -x $MB_BUILD/mb-dashboard ]] || skip "needs libmicrohttpd, to build mb-dashboard"
    [[ -z ${MB_EMULATED:-} ]] || skip "needs a native build"
    start "$MB" server -i 0.05 --port 0 >"$BATS_TEST_TMPDIR/url"
    eventually test -s "$BATS_TEST_TMPDIR/url"
    url=$(<"$BATS_TEST_TMPDIR/url")
    while read -r route answer; do
        says "$(curl --silent --noproxy '*' --max-time 20 --output /dev/null \
            --write-out '%{http_code} %{content_type}' "${url%/dashboard}$route")" "$answer"
    done <<'END'
/ 302
/dashboard 200 text/html
/dashboard/cards 200 text/html
/dashboard/style.css 200 text/css
/dashboard/script.js 200 text/javascript
/dashboard/samples 200 application/x-ndjson
END
}

@test "a lost option, field or exit status would be noticed" {
    copy=$BATS_TEST_TMPDIR/released
    cp -r "$RELEASED" "$copy"
    echo 'mem --gone --rand= --size --op=gone' >"$copy/options.txt"
    run -1 keeps options "$copy"
    says "$output" "unknown option --gone" "--rand --a-value" "--size now takes a value" "--op=gone"

    { grep mem-seq.json "$RELEASED/runs.txt" && echo '1 status - mb --version'; } >"$copy/runs.txt"
    jq '.results[0] |= (.name = "old" | .params.gone = 1 | .metrics.bytes_per_s.unit = "B")' \
        "$RELEASED/saved/mem-seq.json" >"$copy/saved/mem-seq.json"
    run -1 keeps runs "$copy"
    says "$output" "params.gone is gone" "unit was ['B']" "no old" "exit status 0, not 1"

    echo '{"mem-seq.json": ["1,234,567 ns"]}' >"$copy/saved/figures.json"
    run -1 keeps stored "$copy"
    says "$output" "no longer shows 1,234,567 ns"
}
