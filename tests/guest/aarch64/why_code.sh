# shellcheck shell=sh disable=SC2016,SC2317 # the dollars are jq's, and check calls the functions
# mb why's stacks on aarch64, and its check of the method on a CPU whose loads never stall.
# needs: tests/rigs/known_work libdw.so.1 libcapstone.so.4

stacks_reach_main_through_functions_and_lines() {
    mb why -q -o out.json -- known_work loop 100000000 &&
        holds '.results[0] | (.functions[] | select(.name == "main") | .total.value > 90)
            and (.causes[0] | (.file | endswith("known_work.c")) and .line > 0)'
}

a_sleep_is_charged_to_its_caller() {
    mb why -q -o out.json -- sleep 0.3 &&
        holds '.results[0].causes[0] | .code == "sleep" and (.module | contains("libc") | not)'
}

an_emulator_fails_the_check_of_the_method_and_says_so() {
    mb why -q -o out.json -- known_work loop 100000000 &&
        holds '.results[0] | .causes[0].code == "unknown" and (.warnings | tostring | contains("did not land"))'
}

check stacks_reach_main_through_functions_and_lines
check a_sleep_is_charged_to_its_caller
check an_emulator_fails_the_check_of_the_method_and_says_so
