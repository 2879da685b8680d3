#!/usr/bin/env bats
# mb completion, in the shells themselves.
load helpers

setup_file() {
    "$MB" completion bash >"$BATS_FILE_TMPDIR/mb.bash"
    "$MB" completion zsh >"$BATS_FILE_TMPDIR/_mb"
}

# offered WORD...: what bash offers for the last word; "-o default" stands for file names.
offered() {
    # shellcheck disable=SC2016 # the inner shell expands these
    bash -c 'source "$0"; compopt() { echo "$@"; }
        COMP_WORDS=(mb "$@") COMP_CWORD=$#; _mb; echo "${COMPREPLY[*]}"' \
        "$BATS_FILE_TMPDIR/mb.bash" "$@"
}

@test "bash completes commands, options, choices and files" {
    [[ $(offered gr) == groupby ]]
    [[ $(offered help doc) == doctor ]]
    [[ $(offered report --ht) == --html ]]
    [[ $(offered mem --pages '') == "auto 4k thp 2m 1g" ]]
    [[ $(offered mem --format = m) == "markdown micbench" ]]
    [[ $(offered groupby --dist '') == "uniform zipf clustered sorted sequential" ]]
    [[ $(offered groupby --delimiter '') == "tab none" ]]
    [[ $(offered survey --skip st) == storage ]]
    [[ $(offered report --cpu zen) == *zen3*zen4* ]]
    [[ $(offered completion '') == "bash zsh" ]]
    [[ $(offered mem --size '') == "" ]]
    [[ $(offered lock --mode m) == "mutex mfence" ]]
    [[ $(offered lock --critical '')$(offered join --pinned-threshold '') == "" ]]
    [[ $(offered report '') == "-o default" ]]
    [[ $(offered mem -o '') == "-o default" ]]
    [[ $(offered stat -- bas) == *bash* ]]
    [[ $(offered stat -- ls --) == "-o default" ]]
}

@test "both shells know exactly the options of every command's --help" {
    for command in $(offered help ''); do
        [[ $command != help ]] || continue
        listed=$(mb "$command" --help | grep -E '^ {2,6}-' | sed -E 's/^ +//; s/  .*//' |
            grep -Eo -- '(^|, )--[a-z0-9-]+' | tr -d ', ' | sort)
        diff <(offered "$command" -- | tr ' ' '\n' | sort) - <<<"$listed"
        diff <(sed -n "/^    $command)/,/;;/p" "$BATS_FILE_TMPDIR/_mb" |
            sed -En "s/^ *'\*(--[a-z0-9-]+).*/\1/p" | sort) - <<<"$listed"
    done
}

@test "zsh completes on a terminal, with the script on its fpath" {
    need_program zsh
    cd "$BATS_TEST_TMPDIR"
    touch saved.json
    cat >typist.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; mb() { echo \"\$@\" >>typed }"
zpty -w shell $'mb gro\t--dist cl\t--format=mar\t'
zpty -w shell $'mb rep\t--ht\tsav\t'
zpty -w shell $'mb completion z\t'
zpty -w shell exit
while zpty -r shell line; do print -r -- $line; done
END
    TERM=dumb timeout 30 zsh -f typist.zsh "$BATS_FILE_TMPDIR"
    diff typed - <<'END'
groupby --dist clustered --format=markdown
report --html=saved.json
completion zsh
END
}

@test "an unknown shell is refused" {
    refuses "bash or zsh" completion
    refuses "zsh" completion fish
    refuses "unexpected word" completion bash zsh
}
