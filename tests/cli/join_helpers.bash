# For the tests of mb join.
join_json() {
    mb_json join --repeat 1 "$@"
}

# The one checksum that all results of the last run have.
checksum() {
    jq -er '[.results[].check.checksum] | unique | select(length == 1)[0]' "$JSON"
}

need_direct_io() {
    dd if=/dev/zero of=direct bs=4096 count=1 oflag=direct status=none || skip "needs direct I/O"
    rm direct
}
