#include "probes/os/causes.h"
#include "tests/unit/unit.h"

static void assert_named(const char *states, enum os_test test, const char *expected)
{
    json_t *vulnerabilities = json_loads(states, 0, NULL);
    assert_non_null(vulnerabilities);
    char *named = os_costly_mitigations(vulnerabilities, test);
    assert_string_equal(named ? named : "", expected);
    free(named);
    json_decref(vulnerabilities);
}

static void each_mitigation_is_named_under_the_test_that_it_slows(void **state)
{
    const char *skylake = "{\"mds\": \"Mitigation: Clear CPU buffers; SMT vulnerable\","
                          "\"meltdown\": \"Mitigation: PTI\","
                          "\"mmio_stale_data\": \"Mitigation: Clear CPU buffers; SMT vulnerable\","
                          "\"spectre_v2\": \"Mitigation: IBRS; IBPB: conditional; RSB filling\"}";
    assert_named(skylake, OS_SYSCALL,
                 "page-table isolation (meltdown), clearing CPU buffers (mds, mmio_stale_data), "
                 "legacy IBRS (spectre_v2)");
    assert_named(skylake, OS_SWITCH, "refilling the return stack (spectre_v2)");
    assert_named("{\"spec_rstack_overflow\": \"Mitigation: Safe RET\","
                 "\"spectre_v2\": \"Mitigation: Retpolines; IBPB: conditional\"}",
                 OS_SYSCALL, "retpolines (spectre_v2), safe returns (spec_rstack_overflow)");
    assert_named("{\"spec_rstack_overflow\": \"Vulnerable: Safe RET, no microcode\"}", OS_SYSCALL,
                 "safe returns (spec_rstack_overflow)");
    assert_named("{\"retbleed\": \"Mitigation: IBPB; SMT disabled\","
                 "\"spec_rstack_overflow\": \"Mitigation: IBPB\"}",
                 OS_SYSCALL, "flushing the branch predictor (retbleed, spec_rstack_overflow)");
    assert_named("{\"spectre_v2\": \"Mitigation: CSV2, BHB\"}", OS_SYSCALL,
                 "clearing the branch history (spectre_v2)");
}

static void what_is_off_or_done_in_hardware_is_not_blamed(void **state)
{
    assert_named("{\"meltdown\": \"Not affected\","
                 "\"mds\": \"Vulnerable: Clear CPU buffers attempted, no microcode\","
                 "\"spectre_v2\": \"Mitigation: Enhanced / Automatic IBRS; BHI: BHI_DIS_S\"}",
                 OS_SYSCALL, "");
    assert_named("{\"spec_rstack_overflow\": \"Vulnerable: Microcode, no safe RET\"}", OS_SYSCALL,
                 "");
    assert_named("{\"spec_rstack_overflow\": \"Mitigation: IBPB on VMEXIT only\"}", OS_SYSCALL, "");
    assert_named("{\"spectre_v2\": \"Mitigation: CSV2, but not BHB\"}", OS_SYSCALL, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mitigation_is_named_under_the_test_that_it_slows),
        cmocka_unit_test(what_is_off_or_done_in_hardware_is_not_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
