/* Naming the microarchitecture of a result's machine. */
#include "tests/unit/unit.h"

#include "base/alloc.h"
#include "result/processor.h"

static void processors_that_share_a_model_name_are_told_apart(void **state)
{
    static const struct {
        const char *model, *vendor, *architecture;
        int family, model_number, stepping;
        const char *name;
    } cases[] = {
        {"AMD EPYC", "AuthenticAMD", "x86_64", 0x19, 0x01, 1, "AMD EPYC (Zen 3)"},
        {"AMD EPYC", "AuthenticAMD", "x86_64", 0x19, 0x11, 1, "AMD EPYC (Zen 4)"},
        {"AMD EPYC", "AuthenticAMD", "x86_64", 0x1a, 0x02, 1, "AMD EPYC (Zen 5)"},
        {"AMD EPYC", "AuthenticAMD", "x86_64", 0x1b, 0x02, 1, "AMD EPYC"},
        {"Xeon", "GenuineIntel", "x86_64", 6, 0x55, 4, "Xeon (Skylake)"},
        {"Xeon", "GenuineIntel", "x86_64", 6, 0x55, 7, "Xeon (Cascade Lake)"},
        {"Xeon", "GenuineIntel", "x86_64", 6, 0x6a, 6, "Xeon (Ice Lake)"},
        {"Other", "CentaurHauls", "x86_64", 6, 0x6a, 6, "Other"},
        {"Neoverse V2", "ARM", "aarch64", 0x41, 0xd4f, 1, "Neoverse V2"},
        {"", "0xc0", "aarch64", 0xc0, 0xac3, 0, "AmpereOne"},
        {"", "", "riscv64", 0, 0, 0, "unknown"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *machine = json_pack(
            "{s{ss ss ss si si si}}", "cpu", "model", cases[i].model, "vendor", cases[i].vendor,
            "architecture", cases[i].architecture, "family", cases[i].family, "model_number",
            cases[i].model_number, "stepping", cases[i].stepping);
        char *name = processor_name(machine, "unknown");
        assert_string_equal(name, cases[i].name);
        free(name);
        json_decref(machine);
    }
}

static void a_name_saved_by_a_newer_version_is_kept(void **state)
{
    json_t *cpu = json_pack("{ss si ss}", "vendor", "AuthenticAMD", "family", 0x1b,
                            "microarchitecture", "Zen 7");
    assert_string_equal(processor_microarchitecture(cpu), "Zen 7");
    json_decref(cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processors_that_share_a_model_name_are_told_apart),
        cmocka_unit_test(a_name_saved_by_a_newer_version_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
