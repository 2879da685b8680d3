#!/usr/bin/env bats
# Every example of the README and the manual runs, at a small size. An example is a line that starts
# with "$ "; those of one page run in order, in an empty folder.
load helpers

setup() {
    [[ -z ${MB_SANITIZED:-}${MB_EMULATED:-} ]] || skip "the plain build runs the examples"
}

# limit SPELLINGS VALUE [UNLESS]: gives that option this value in $words. An option that is absent
# is added, unless the command line matches UNLESS.
limit() {
    local i
    for i in "${!words[@]}"; do
        if [[ ${words[i]} =~ ^($1)$ ]]; then
            words[i + 1]=$2
            return
        fi
    done
    [[ -n ${3:-} && " ${words[*]} " =~ $3 ]] || words+=("${1%%|*}" "$2")
}

# Stands for mb in the examples.
small_mb() {
    local words=("$@")
    case $1 in
    mem) limit '--timeout|-t' 0.1 && limit '--size|-s' 4M ;;
    lock) limit '--timeout|-t' 0.1 ' --count | -c ' ;;
    cpu | os) limit '--timeout|-t' 0.2 ;;
    io) limit '--timeout|-t' 0.2 ' --(shuffle|count|replay) ' && limit --size 8M ' stamped ' ;;
    groupby) limit --rows 100k ' --input ' ;;
    join)
        [[ " $* " != *' --device '* ]] || has_opencl || return 0
        limit --scale 0.01 ' --orders '
        ;;
    survey) limit '--timeout|-t' 0.5 ;;
    compare) [[ " $* " != *' --exec '* ]] || limit '--timeout|-t' 1 ;;
    run) [[ $2 != quick ]] || limit --rounds 1 ;;
    record | live | server) limit '--timeout|-t' 0.3 ' --(status|kill) ' ;;
    esac
    timeout 120 "$MB" "${words[@]}"
}

# Prints the page's examples. The README's other commands build and test the project itself.
examples_of() {
    local start='^\$ '
    [[ $1 != *.md ]] || start='^\$ mb '
    sed -e 's/\\&//g; s/\\-/-/g; s/\\(aq/'\''/g; s/\\(dq/"/g; s/\\(ti/~/g; s/\\e/\\/g' "$1" |
        sed -e ':join' -e '/\\$/{N; s/\\\n//; b join}' | sed -n "/$start/s/^..//p"
}

# Fails if any example does, and says which. $ran counts them.
run_examples() {
    local page folder example failures=0
    ran=0
    for page in "$@"; do
        folder=$(mktemp -d "$BATS_TEST_TMPDIR/page.XXXXXX")
        while IFS= read -r example; do
            ran=$((ran + 1))
            if ! (cd "$folder" && TMPDIR=$folder bash -eo pipefail -c \
                "$(declare -f has_opencl limit small_mb); mb() { small_mb \"\$@\"; }; $example") \
                </dev/null >"$BATS_TEST_TMPDIR/example.out" 2>&1; then
                printf '%s: %s\n%s\n' "${page##*/}" "$example" "$(tail -5 "$BATS_TEST_TMPDIR/example.out")"
                failures=$((failures + 1))
            fi
        done < <(examples_of "$page")
    done
    ((failures == 0))
}

@test "an example with a wrong option is caught, even on a continued line" {
    printf '$ mb mem --rand \\e\n  --sise 4K\n' >"$BATS_TEST_TMPDIR/wrong.1"
    run -1 run_examples "$BATS_TEST_TMPDIR/wrong.1"
    says "$output" "wrong.1: mb mem --rand" "did you mean --size"
}

@test "every command has a page with an example" {
    for command in $(mb --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
        says "$(examples_of "$ROOT/man/mb-$command.1")" "mb $command"
    done
}

@test "the examples of the README run" {
    run_examples "$ROOT/README.md"
    ((ran > 0))
}

@test "the examples of the manual run" {
    pages=()
    for page in "$ROOT"/man/*.[1-8]; do
        [[ $page == */mb-plot.1 || $page == */mb-server.1 ]] || pages+=("$page")
    done
    run_examples "${pages[@]}"
    ((ran == $(cat "${pages[@]}" | grep -c '^\$ ')))
}

@test "the examples of mb plot run" {
    need_program gnuplot
    run_examples "$ROOT/man/mb-plot.1"
}

@test "the examples of mb server run" {
    [[ -x $MB_BUILD/mb-dashboard ]] || skip "needs a build with libmicrohttpd"
    run_examples "$ROOT/man/mb-server.1"
}
