#include "probes/os/causes.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/file.h"
#include "base/text.h"

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities"

/* The kernel's words for each mitigation that costs time in every system call or every switch, as
 * patterns for fnmatch. A state that begins with "Vulnerable" mostly names one that is off. */
static const struct {
    const char *pattern, *name;
    enum os_test test;
} mitigations[] = {
    {"Mitigation*PTI*", "page-table isolation", OS_SYSCALL},
    {"Mitigation*Clear CPU buffers*", "clearing CPU buffers", OS_SYSCALL},
    {"Mitigation*Clear Register File*", "clearing the register file", OS_SYSCALL},
    {"Mitigation: IBRS*", "legacy IBRS", OS_SYSCALL},
    {"Mitigation: IBPB?([;,]*)", "flushing the branch predictor", OS_SYSCALL},
    {"Mitigation*@(BHI: SW loop|, BHB)*", "clearing the branch history", OS_SYSCALL},
    {"Mitigation*[Rr]etpoline*", "retpolines", OS_SYSCALL},
    {"Mitigation*return thunk*", "return thunks", OS_SYSCALL},
    /* These run in full even where the kernel lacks the microcode to call itself safe. */
    {"*: [Ss]afe RET*", "safe returns", OS_SYSCALL},
    {"Mitigation*Stuffing*", "call depth tracking", OS_SYSCALL},
    {"Mitigation*IBPB: always-on*", "flushing the branch predictor", OS_SWITCH},
    {"Mitigation*RSB filling*", "refilling the return stack", OS_SWITCH},
};

static json_t *read_vulnerabilities(void)
{
    json_t *states = json_object();
    struct dirent **entries = NULL;
    int count = scandir(VULNERABILITIES, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char line[512];
        const char *name = entries[i]->d_name;
        if (*name != '.' && file_line(line, sizeof line, VULNERABILITIES "/%s", name))
            fields_set_text(states, name, line);
        free(entries[i]);
    }
    free(entries);
    return states;
}

char *os_costly_mitigations(const json_t *vulnerabilities, enum os_test test)
{
    char *list = NULL;
    for (size_t i = 0; i < COUNT_OF(mitigations); i++) {
        char *against = NULL;
        const char *name;
        json_t *state;
        json_object_foreach ((json_t *)vulnerabilities, name, state)
            if (mitigations[i].test == test &&
                fnmatch(mitigations[i].pattern, json_string_value(state), FNM_EXTMATCH) == 0)
                alloc_append(&against, ", ", "%s", name);
        if (against)
            alloc_append(&list, ", ", "%s (%s)", mitigations[i].name, against);
        free(against);
    }
    return list;
}

static char *explain_mitigations(struct result *result, enum os_test test)
{
    json_t *states = read_vulnerabilities();
    fields_set(result->extra, "vulnerabilities", states);
    char *text = NULL, *costly = os_costly_mitigations(states, test);
    if (costly)
        text = alloc_printf("Every %s pays for these mitigations: %s.",
                            test == OS_SYSCALL ? "system call" : "context switch also", costly);
    else if (test == OS_SYSCALL)
        text = alloc_string(json_object_size(states)
                                ? "The kernel lists no mitigation that is known to slow every "
                                  "system call."
                                : "The kernel does not list its mitigations here.");
    free(costly);
    uint64_t seccomp_mode;
    if (test == OS_SYSCALL && file_keyed_u64(&seccomp_mode, "Seccomp", "/proc/self/status") &&
        seccomp_mode)
        alloc_append(&text, " ", "A seccomp filter, as containers have, also checks each call.");
    return text;
}

static char *explain_clock(struct result *result, const json_t *machine)
{
    static const char *const slow[] = {"hpet", "acpi_pm", "xen", "jiffies", "refined-jiffies"};
    const char *source = fields_text(json_object_get(machine, "settings"), "clocksource", NULL);
    if (!source)
        return alloc_string("The kernel does not name its clock source here.");
    fields_set_text(result->extra, "clocksource", source);
    for (size_t i = 0; i < COUNT_OF(slow); i++)
        if (!strcmp(source, slow[i]))
            return alloc_printf("The clock source is %s, which usually takes a system call to "
                                "read; see whether available_clocksource in "
                                "/sys/devices/system/clocksource/clocksource0 offers tsc.",
                                source);
    return alloc_printf("The clock source is %s.", source);
}

static char *explain_timer(const struct os_work *work)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    bool real_time = policy == SCHED_FIFO || policy == SCHED_RR;
    struct label interval = format_ns((double)work->interval_ns);
    if (real_time)
        return alloc_printf("The timer was due every %s, in a real-time thread, which has no timer "
                            "slack.",
                            interval.s);
    return alloc_printf("The timer was due every %s. Up to %s of its lateness is timer slack, "
                        "which lets the kernel group wake-ups; real-time threads have none.",
                        interval.s, format_ns(prctl(PR_GET_TIMERSLACK)).s);
}

void os_explain(struct result *result, const struct os_work *work, const json_t *machine)
{
    enum os_test test = work->operation->test;
    char *text = NULL, driver[64];
    if (test == OS_SYSCALL || test == OS_SWITCH)
        text = explain_mitigations(result, test);
    else if (test == OS_GETTIME)
        text = explain_clock(result, machine);
    else if (test == OS_TIMER)
        text = explain_timer(work);
    else if (test == OS_WAKEUP &&
             file_line(driver, sizeof driver, "/sys/devices/system/cpu/cpuidle/current_driver"))
        text = strcmp(driver, "none")
                   ? alloc_printf("A wake-up includes leaving the idle state that the driver %s "
                                  "chose.",
                                  driver)
                   : alloc_string("There is no idle driver, so an idle CPU halts, and a wake-up "
                                  "has to interrupt it.");
    if (text)
        fields_set_text(result->extra, "explanation", text);
    free(text);
}
