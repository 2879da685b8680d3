#include "result/processor.h"

#include <string.h>

#include "base/alloc.h"

#define AMD "AuthenticAMD"
#define INTEL "GenuineIntel"

/* The first row that matches applies. On Arm, the family is the implementer and the model is the
 * part number, and the vendor is not needed. The numbers are those that Linux and lscpu use. */
static const struct {
    const char *name, *vendor;
    unsigned family;
    struct {
        unsigned first, last;
    } models[4];
    unsigned from_stepping;
} known[] = {
    {"Zen", AMD, 0x17, {{0x00, 0x2f}, {0x50, 0x5f}}},
    {"Zen 2", AMD, 0x17, {{0x30, 0x4f}, {0x60, 0xaf}}},
    {"Zen 3", AMD, 0x19, {{0x00, 0x0f}, {0x20, 0x5f}}},
    {"Zen 4", AMD, 0x19, {{0x10, 0x1f}, {0x60, 0xaf}}},
    {"Zen 5", AMD, 0x1a, {{0x00, 0x2f}, {0x40, 0x4f}, {0x60, 0x7f}, {0xd0, 0xd7}}},
    {"Zen 6", AMD, 0x1a, {{0x50, 0x5f}, {0x80, 0xaf}, {0xc0, 0xcf}, {0xd8, 0xef}}},

    {"Sandy Bridge", INTEL, 6, {{0x2a, 0x2a}, {0x2d, 0x2d}}},
    {"Ivy Bridge", INTEL, 6, {{0x3a, 0x3a}, {0x3e, 0x3e}}},
    {"Haswell", INTEL, 6, {{0x3c, 0x3c}, {0x3f, 0x3f}, {0x45, 0x46}}},
    {"Broadwell", INTEL, 6, {{0x3d, 0x3d}, {0x47, 0x47}, {0x4f, 0x4f}, {0x56, 0x56}}},
    {"Cooper Lake", INTEL, 6, {{0x55, 0x55}}, .from_stepping = 10},
    {"Cascade Lake", INTEL, 6, {{0x55, 0x55}}, .from_stepping = 5},
    {"Skylake", INTEL, 6, {{0x4e, 0x4e}, {0x55, 0x55}, {0x5e, 0x5e}}},
    {"Coffee Lake", INTEL, 6, {{0x8e, 0x8e}, {0x9e, 0x9e}}, .from_stepping = 10},
    {"Kaby Lake", INTEL, 6, {{0x8e, 0x8e}, {0x9e, 0x9e}}},
    {"Comet Lake", INTEL, 6, {{0xa5, 0xa6}}},
    {"Ice Lake", INTEL, 6, {{0x6a, 0x6a}, {0x6c, 0x6c}, {0x7d, 0x7e}}},
    {"Tiger Lake", INTEL, 6, {{0x8c, 0x8d}}},
    {"Rocket Lake", INTEL, 6, {{0xa7, 0xa7}}},
    {"Sapphire Rapids", INTEL, 6, {{0x8f, 0x8f}}},
    {"Emerald Rapids", INTEL, 6, {{0xcf, 0xcf}}},
    {"Granite Rapids", INTEL, 6, {{0xad, 0xae}}},
    {"Diamond Rapids", INTEL, 19, {{0x01, 0x01}}},
    {"Sierra Forest", INTEL, 6, {{0xaf, 0xaf}}},
    {"Clearwater Forest", INTEL, 6, {{0xdd, 0xdd}}},
    {"Alder Lake", INTEL, 6, {{0x97, 0x97}, {0x9a, 0x9a}, {0xbe, 0xbe}}},
    {"Raptor Lake", INTEL, 6, {{0xb7, 0xb7}, {0xba, 0xba}, {0xbf, 0xbf}}},
    {"Meteor Lake", INTEL, 6, {{0xaa, 0xaa}, {0xac, 0xac}}},
    {"Arrow Lake", INTEL, 6, {{0xb5, 0xb5}, {0xc5, 0xc6}}},
    {"Lunar Lake", INTEL, 6, {{0xbd, 0xbd}}},
    {"Panther Lake", INTEL, 6, {{0xcc, 0xcc}}},

    {"Cortex-A53", NULL, 0x41, {{0xd03, 0xd03}}},
    {"Cortex-A72", NULL, 0x41, {{0xd08, 0xd08}}},
    {"Cortex-A76", NULL, 0x41, {{0xd0b, 0xd0b}}},
    {"Neoverse N1", NULL, 0x41, {{0xd0c, 0xd0c}}},
    {"Neoverse N2", NULL, 0x41, {{0xd49, 0xd49}}},
    {"Neoverse N2", NULL, 0x6d, {{0xd49, 0xd49}}}, /* Microsoft's Cobalt 100 */
    {"Neoverse N3", NULL, 0x41, {{0xd8e, 0xd8e}}},
    {"Neoverse V1", NULL, 0x41, {{0xd40, 0xd40}}},
    {"Neoverse V2", NULL, 0x41, {{0xd4f, 0xd4f}}},
    {"Neoverse V3", NULL, 0x41, {{0xd83, 0xd84}}},
    {"A64FX", NULL, 0x46, {{0x001, 0x001}}},
    {"AmpereOne", NULL, 0xc0, {{0xac3, 0xac5}}},
};

static const char *look_up(const json_t *cpu)
{
    uint64_t model = fields_count(cpu, "model_number", UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        bool same_maker = known[i].vendor ? fields_have(cpu, "vendor", known[i].vendor)
                                          : fields_have(cpu, "architecture", "aarch64");
        if (!same_maker || fields_count(cpu, "family", 0) != known[i].family ||
            fields_count(cpu, "stepping", 0) < known[i].from_stepping)
            continue;
        for (size_t m = 0; m < COUNT_OF(known[i].models) && known[i].models[m].last; m++)
            if (model >= known[i].models[m].first && model <= known[i].models[m].last)
                return known[i].name;
    }
    return NULL;
}

const char *processor_microarchitecture(const json_t *cpu)
{
    return fields_text(cpu, "microarchitecture", look_up(cpu));
}

char *processor_name(const json_t *machine, const char *fallback)
{
    const json_t *cpu = json_object_get(machine, "cpu");
    const char *model = fields_text(cpu, "model", "");
    const char *microarchitecture = processor_microarchitecture(cpu);
    if (!*model)
        return alloc_string(microarchitecture ? microarchitecture : fallback);
    if (!microarchitecture || strstr(model, microarchitecture))
        return alloc_string(model);
    return alloc_printf("%s (%s)", model, microarchitecture);
}
