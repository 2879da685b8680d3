#!/usr/bin/env bats
# mb server.
load helpers
load monitor
load ../browser/browser

setup() {
    [[ -x $MB_BUILD/mb-dashboard ]] || skip "needs libmicrohttpd, to build mb-dashboard"
    [[ -z ${MB_EMULATED:-} ]] || skip "needs a native build"
    need_program curl
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    stop_started
}

# serve COMMAND...: starts it, and sets URL and PORT.
serve() {
    start "$@" --port 0 >url
    eventually test -s url
    URL=$(<url)
    PORT=${URL##*:}
    PORT=${PORT%%/*}
}

get() {
    curl --silent --noproxy '*' --max-time 20 "$@"
}

# answers STATUS CURL_ARGS...
answers() {
    [[ $(get --output /dev/null --write-out '%{http_code}' "${@:2}") == "$1" ]]
}

has_samples() {
    (($(get "$URL/samples" | wc -l) >= $1))
}

@test "it is read-only, on loopback, and answers only to its own names" {
    serve "$MB" server -i 0.05 --allow-host proxy.example
    [[ $URL == http://127.0.0.1:*/dashboard ]]
    says "$(get --include "$URL")" "200 OK" "default-src 'none'" "<h1>$(uname -n)</h1>"
    for host in localhost:1 '[::1]:8080' PROXY.example.; do
        answers 200 --header "Host: $host" "$URL"
    done
    for host in evil.example localhost.evil.example 127.0.0.1.evil.example localhost:1@evil 192.0.2.1 ''; do
        answers 403 --header "Host: $host" "$URL/samples"
    done
    answers 405 --data x "$URL"
    answers 302 "${URL%dashboard}"
    answers 404 --path-as-is "$URL/../url"
    run -3 mb server --port "$PORT"
    says "$output" "already in use" "--port"
    ends_with TERM 143
}

@test "--bind widens the names that it answers to, and warns" {
    need_root
    need_program ip
    unshare --net true 2>/dev/null || skip "needs a network namespace"
    # In a network of its own, every address is only its own loopback.
    start unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$MB" server --bind 0.0.0.0 >url 2>err
    eventually test -s url
    says "$(<url) $(<err)" "http://$(uname -n):20202/dashboard" "anyone who can reach"
    curl() { nsenter --target "$STARTED" --net curl "$@"; }
    answers 200 --header "Host: 192.0.2.1:20202" http://127.0.0.1:20202/dashboard
    answers 200 --header "Host: $(uname -n)" http://127.0.0.1:20202/dashboard
    answers 403 --header "Host: evil.example" http://127.0.0.1:20202/dashboard
}

@test "stalled clients are limited in number, and sampling goes on beside them" {
    serve "$MB" server -i 0.01
    local stalled=() fd
    for _ in {1..20}; do
        exec {fd}<>"/dev/tcp/127.0.0.1/$PORT"
        printf 'GET /dashboard/samples HTTP/1.1\r\nHost: localhost\r\n\r\n%.0s' {1..50} >&"$fd"
        stalled+=("$fd")
    done
    eventually has_samples 20
    for _ in {1..20}; do
        exec {fd}<>"/dev/tcp/127.0.0.1/$PORT"
        stalled+=("$fd")
    done
    answers 000 "$URL"
    for fd in "${stalled[@]}"; do exec {fd}>&-; done
    eventually answers 200 "$URL"
}

@test "device names stay text in the page" {
    need_mount_namespace
    echo '8 0 <img/src=x>"& 1 0 8 0 0 0 0 0 0 0 0' >diskstats
    serve with_bound diskstats /proc/diskstats "$MB" server -i 0.05
    eventually has_samples 1
    echo '8 0 <img/src=x>"& 9 0 8 0 0 0 0 0 0 0 0' 1<>diskstats
    is_listed() { [[ $(get "$URL") == *'&lt;img/src=x&gt;&quot;&amp;'* ]]; }
    eventually is_listed
    [[ $(get "$URL") != *'<img'* ]]
}

@test "it ends at its timeout, and says when it cannot start" {
    run -0 mb server --port 0 -t 0.02
    refuses "not an IP address" server --bind 8080
    refuses "at most 65535" server --port 70000
    mkdir bin && cp "$MB" bin/mb
    run -3 bin/mb server
    says "$output" "mb-dashboard"
    mkdir -p libexec/mb && ln -s "$MB_BUILD/mb-dashboard" libexec/mb/
    run -0 bin/mb server --port 0 -t 0.02
}

@test "in a browser the charts move under load, with no console error" {
    need_browser
    serve "$MB" server -i 0.1
    in_browser dashboard "$URL"
}

@test "in a browser, on an invented machine, past values can be read and old ones never pass for live" {
    need_browser
    need_mount_namespace
    in_browser dashboard_cases
}
