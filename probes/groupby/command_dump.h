/* The file of --dump. */
#ifndef MB_PROBES_GROUPBY_COMMAND_DUMP_H
#define MB_PROBES_GROUPBY_COMMAND_DUMP_H

#include "probes/groupby/ranking.h"

struct dump {
    const char *path;
    bool verbatim;
    uint64_t marked; /* the texts that got an apostrophe, lest a spreadsheet run them */
};

/* Writes every group as CSV. The context is a struct dump. */
int dump_groups(void *context, const struct ranking *ranking, struct error *err);

#endif
