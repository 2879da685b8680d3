/* The list of modules. Each NAME is a folder here that defines module_NAME and command_NAME. The
 * order is that of mb --help, of the survey's steps and of a page's sections. */
#ifndef MB_PROBES_MODULES_H
#define MB_PROBES_MODULES_H

#include "module/module.h"

#define EACH_MODULE(MODULE)                                                                        \
    MODULE(survey)                                                                                 \
    MODULE(cpu)                                                                                    \
    MODULE(mem)                                                                                    \
    MODULE(lock)                                                                                   \
    MODULE(os)                                                                                     \
    MODULE(io)                                                                                     \
    MODULE(groupby)                                                                                \
    MODULE(join)                                                                                   \
    MODULE(why)                                                                                    \
    MODULE(stat)                                                                                   \
    /* the end of the list */

#define DECLARE_MODULE(name)                                                                       \
    extern const struct module module_##name;                                                      \
    extern const struct command command_##name;
EACH_MODULE(DECLARE_MODULE)

/* Users' own benchmarks. mb shows their results, but their command is in libmb. */
extern const struct module module_bench;

/* The times of a command or a target, which mb stat and mb why both report. */
extern const struct metric_description command_metrics[];

#endif
