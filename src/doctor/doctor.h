/* What stands between this machine and a good measurement. It only reads. */
#ifndef MB_DOCTOR_DOCTOR_H
#define MB_DOCTOR_DOCTOR_H

#include "base/error.h"
#include "result/fields.h"

/* {"schema", "warnings", "checks": [{"name", "status", "message", "fix"}]}, as in mb-doctor(1). */
int doctor_examine(json_t **diagnosis, struct error *err);

#endif
