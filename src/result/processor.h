/* Names the processor of a result's "machine". Clouds give several generations of CPUs one model
 * name, such as "AMD EPYC", so every view also names the microarchitecture. */
#ifndef MB_RESULT_PROCESSOR_H
#define MB_RESULT_PROCESSOR_H

#include "result/fields.h"

/* "Zen 5" or "Ice Lake"; NULL if it is unknown. It is the field "microarchitecture" of the
 * machine's "cpu". Without that field, as in older files, it is looked up by the family and model
 * numbers. */
const char *processor_microarchitecture(const json_t *cpu);

/* "AMD EPYC (Zen 5)", or the fallback if the machine names no CPU. The caller frees it. */
char *processor_name(const json_t *machine, const char *fallback);

#endif
