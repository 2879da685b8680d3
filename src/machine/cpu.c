#include "machine/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"

const char *const cpu_feature_names[] = {"sse2", "avx2", "avx512", "neon", NULL};

bool cpu_has(enum cpu_feature feature)
{
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                __builtin_cpu_supports("popcnt");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    const char *hidden = getenv("MB_NO_AVX512");
    avx512 &= !hidden || !*hidden;
    return feature == CPU_SSE2 || (feature == CPU_AVX2 && avx2) ||
           (feature == CPU_AVX512 && avx512);
#elif defined(__aarch64__)
    return feature == CPU_NEON;
#else
    return false;
#endif
}

static void read_cpuinfo_line(struct cpu_identity *identity, const char *key, const char *value)
{
    const struct {
        const char *key;
        unsigned *field;
    } numbers[] = {
        {"cpu family", &identity->family},     {"model", &identity->model},
        {"stepping", &identity->stepping},     {"CPU implementer", &identity->implementer},
        {"CPU part", &identity->part},         {"CPU variant", &identity->variant},
        {"CPU revision", &identity->revision},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!strcmp(key, numbers[i].key))
            *numbers[i].field = (unsigned)strtoul(value, NULL, 0);
    if (!strcmp(key, "vendor_id"))
        snprintf(identity->vendor, sizeof identity->vendor, "%s", value);
    if (!strcmp(key, "model name"))
        snprintf(identity->name, sizeof identity->name, "%s", value);
}

/* An Arm kernel gives only the numbers of the MIDR register. */
static void name_arm(struct cpu_identity *identity)
{
    static const struct {
        unsigned part;
        const char *name;
    } parts[] = {{0xd0c, "Neoverse N1"},
                 {0xd40, "Neoverse V1"},
                 {0xd49, "Neoverse N2"},
                 {0xd4f, "Neoverse V2"}};
    bool by_arm = identity->implementer == 0x41;
    snprintf(identity->vendor, sizeof identity->vendor, by_arm ? "ARM" : "0x%x",
             identity->implementer);
    snprintf(identity->name, sizeof identity->name, "Arm implementer 0x%x part 0x%x",
             identity->implementer, identity->part);
    for (size_t i = 0; by_arm && i < COUNT_OF(parts); i++)
        if (parts[i].part == identity->part)
            snprintf(identity->name, sizeof identity->name, "%s", parts[i].name);
}

static void name_hypervisor(const char *signature, struct cpu_identity *identity)
{
    static const struct {
        const char *mark, *name;
    } known[] = {{"KVM", "KVM"},           {"Microsoft", "Hyper-V"}, {"VMware", "VMware"},
                 {"Xen", "Xen"},           {"TCG", "QEMU"},          {"QEMU", "QEMU"},
                 {"VBox", "VirtualBox"},   {"Google", "KVM"},        {"Amazon EC2", "Nitro"},
                 {"Alibaba Cloud", "KVM"}, {"OpenStack", "KVM"},     {"dummy-virt", "unknown"}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(signature, known[i].mark))
            snprintf(identity->hypervisor, sizeof identity->hypervisor, "%s", known[i].name);
}

static void ask_cpuid_for_hypervisor(struct cpu_identity *identity)
{
#if defined(__x86_64__)
    unsigned leaf, words[3];
    char signature[sizeof words + 1] = "";
    __cpuid(1, leaf, words[0], words[1], words[2]);
    if (!(words[1] >> 31))
        return;
    __cpuid(0x40000000, leaf, words[0], words[1], words[2]);
    memcpy(signature, words, sizeof words);
    snprintf(identity->hypervisor, sizeof identity->hypervisor, "%s",
             *signature ? signature : "unknown");
    name_hypervisor(signature, identity);
#endif
}

/* Arm has no instruction that tells, so the firmware's vendor must. Clouds also rent out whole
 * machines under their name, with "metal" in the product's, as in c7g.metal. */
static void ask_firmware_for_hypervisor(struct cpu_identity *identity)
{
    char vendor[64], product[64] = "";
    file_line(product, sizeof product, "/sys/class/dmi/id/product_name");
    if (!strstr(product, "metal") &&
        (file_line(vendor, sizeof vendor, "/sys/class/dmi/id/sys_vendor") ||
         file_line(vendor, sizeof vendor, "/proc/device-tree/compatible")))
        name_hypervisor(vendor, identity);
}

void cpu_identify(struct cpu_identity *identity)
{
    *identity = (struct cpu_identity){0};
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 1) {
        char *colon = strchr(line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        read_cpuinfo_line(identity, text_trim(line), text_trim(colon + 1));
    }
    free(line);
    fclose(file);
    if (identity->implementer) {
        name_arm(identity);
        ask_firmware_for_hypervisor(identity);
    } else {
        ask_cpuid_for_hypervisor(identity);
    }
}
