#!/usr/bin/env bats
# mb compare --git, on a small repository whose "benchmark" prints the number that it was built from.
# shellcheck disable=SC2154,SC2016 # bats sets stderr, and the commands are for another shell
load helpers
load compare

BUILD='sed "s|.*|BenchmarkGet 1000 & ns/op|" cost >built'

commit() {
    git add --all
    git commit --quiet --message "$1"
}

setup() {
    need_program git
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@localhost}
    export TMPDIR=$BATS_TEST_TMPDIR/temporary
    REPO="$BATS_TEST_TMPDIR/the repo"
    mkdir -p "$TMPDIR" "$REPO/lib"
    cd "$REPO" || return
    git init --quiet --initial-branch main
    echo built >.gitignore
    echo 100 | tee cost >lib/cost
    commit first
    git switch --quiet --create topic
    echo 200 >cost
    commit slower
}

# Every name and byte under the repository, its .git included.
state() {
    find "$REPO" "$TMPDIR" \( -type f -exec cksum {} + \) -o -print | sort
}

ratio_is() {
    holds "(.comparisons[0].ratio - $1 | fabs) < 1e-9"
}

@test "the working tree is compared as it is, and nothing of the user's changes" {
    echo 250 >cost && git add cost
    echo 300 >cost
    echo 'cat built' >untracked.sh
    echo stale >built
    rm lib/cost
    printf '#!/bin/sh\ntouch "%s/hooked"\n' "$REPO" >.git/hooks/post-checkout
    chmod +x .git/hooks/post-checkout
    local before
    before=$(state)
    GIT_INDEX_FILE=$REPO/.git/index judged 1 --git main --build "$BUILD" \
        --exec 'test -e lib/cost && cat built || sh untracked.sh'
    ratio_is 3
    holds '(.base | startswith("main (")) and .new == "working tree"'
    diff <(echo "$before") <(state)
}

@test "an untracked product of an earlier build is built again" {
    touch -d '1 hour ago' cost
    echo 'BenchmarkGet 1000 100 ns/op' >stale
    judged 1 --git main --build "test stale -nt cost || { $BUILD; mv built stale; }" --exec 'cat stale'
    ratio_is 2
}

@test "an absolute path into the repository gets a note" {
    sh -c "$BUILD"
    run -0 mb compare --git main --exec "cat '$(pwd -P)/built'"
    says "$output" "--exec names" "a relative path"
    run -1 mb compare --git main --build "$BUILD # $(pwd -P)-other" --exec 'cat built'
    [[ $output != *"a relative path"* ]]
}

@test "two revisions are compared from the current folder, and -o is written there" {
    echo 900 >cost
    judged 1 --git main..topic --build "$BUILD" --exec 'cat built'
    ratio_is 2
    cd lib
    mb compare --git main.. --build "$BUILD" --exec 'cat built' -o out.json
    JSON=out.json ratio_is 1
}

@test "three dots start where the branches diverged" {
    git switch --quiet main
    echo 400 >cost && commit moved
    judged 1 --git main...topic --build "$BUILD" --exec 'cat built'
    ratio_is 2
}

@test "a submodule is at the commit that each revision names" {
    git clone --quiet --branch main . inner
    git -c protocol.file.allow=always submodule --quiet add ./inner inner
    commit "add it"
    git -C inner switch --quiet topic
    local before
    before=$(state)
    judged 1 --git HEAD --build "cd inner && $BUILD" --exec 'cat inner/built'
    ratio_is 2
    diff <(echo "$before") <(state)
}

@test "a failed build or command is explained, and leaves nothing behind" {
    local before
    before=$(state)
    refuses "no rule for 200" compare --git main --exec true \
        --build 'grep -q 100 cost || { echo no rule for 200; exit 4; }'
    says "$(<"$BATS_TEST_TMPDIR/refused.err")" "working tree: the build" "status 4" "--build must"
    refuses "add --build" compare --git main --exec 'cat built'
    diff <(echo "$before") <(state)
}

@test "a signal during the build or the runs leaves nothing behind" {
    local before
    before=$(state)
    run -143 mb compare --git main --build 'kill $PPID; sleep 20' --exec true
    run -130 env --default-signal=INT "$MB" compare --git main --exec 'kill -INT $PPID; sleep 20'
    diff <(echo "$before") <(state)
}

@test "a shallow clone, a remote branch and no repository each get their fix" {
    git clone --quiet --depth 1 "file://$REPO" ../shallow
    git clone --quiet "$REPO" ../whole
    cd ../shallow
    refuses "fetch-depth: 0" compare --git main --exec true
    git fetch --quiet --depth 1 origin main:main
    judged 1 --git main --build "$BUILD" --exec 'cat built'
    cd ../whole
    refuses "use --git origin/main" compare --git main --exec true
    cd "$TMPDIR"
    GIT_CEILING_DIRECTORIES=$BATS_TEST_TMPDIR refuses "in a repository" compare --git main --exec true
}

@test "options that do not go with --git are refused" {
    refuses "give --exec once" compare --git main --exec true --exec true
    refuses "give --exec once" compare --git main --fleet
    refuses "only for --git" compare --build make --exec true --exec true
    refuses "--git is empty" compare --git '' --exec true
}
