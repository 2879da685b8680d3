/* Which processor this is, and which instructions it may run. */
#ifndef MB_MACHINE_CPU_H
#define MB_MACHINE_CPU_H

#include <stdbool.h>

struct cpu_identity {
    char vendor[32]; /* AuthenticAMD, GenuineIntel, ARM */
    char name[96];
    unsigned family, model, stepping;              /* x86 */
    unsigned implementer, part, variant, revision; /* Arm's MIDR */
    char hypervisor[32];                           /* empty on bare metal, or when it hides */
};

/* From the first processor in /proc/cpuinfo; what that does not tell stays zero. */
void cpu_identify(struct cpu_identity *identity);

enum cpu_feature {
    CPU_SSE2,
    CPU_AVX2,   /* with FMA, BMI1, BMI2 and POPCNT: all that a file named *_avx2.c may use */
    CPU_AVX512, /* F, DQ, BW and VL: all that a file named *_avx512.c may use */
    CPU_NEON,
};
extern const char *const cpu_feature_names[]; /* ends with NULL */

/* MB_NO_AVX512 in the environment hides CPU_AVX512, so that one machine can run every version. */
bool cpu_has(enum cpu_feature feature);

/* The polite instruction inside a spin loop. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
