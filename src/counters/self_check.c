/* Each workload is counted as a probe's phase is: on a pinned thread, once for each pass. */
#include "counters/self_check.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/version.h"
#include "counters/memory_traffic.h"
#include "counters/plan.h"
#include "machine/describe.h"

/* A disturbance spoils one try, and a wrong counter all of them. */
#define TRIES 3

struct checker {
    const struct counter_plan *plan;
    struct work_state state;
    const char *pmu; /* on a hybrid CPU, of the kind of core under test */
    json_t *checks;
};

/* The counters of one run, and what other sources say about it. */
struct observation {
    struct numbers counters;
    double cpu_ns, elapsed_ns, preemptions;
};

static void add_thread_usage(struct observation *seen, double weight)
{
    struct timespec cpu;
    struct rusage usage;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    getrusage(RUSAGE_THREAD, &usage);
    seen->cpu_ns += weight * ((double)cpu.tv_sec * NS_PER_S + (double)cpu.tv_nsec);
    seen->preemptions += weight * (double)usage.ru_nivcsw;
}

static void observe_traffic(struct checker *checker, const struct known_work *work,
                            struct numbers *counters)
{
    struct memory_traffic *traffic = memory_traffic_open(checker->plan);
    memory_traffic_start(traffic);
    work->run(&checker->state, work->operations);
    memory_traffic_collect(traffic);
    memory_traffic_report(traffic, true, counters);
    memory_traffic_close(traffic);
}

static void observe(struct checker *checker, const struct known_work *work, struct counter_set *set,
                    struct observation *seen)
{
    const struct counter_plan *plan = checker->plan;
    struct counter_totals *all = counter_totals_new(plan), *one = counter_totals_new(plan);
    unsigned passes = work->needs_pmu ? counter_plan_passes(plan) : 1;
    for (unsigned pass = 0; pass < passes; pass++) {
        counter_totals_clear(one);
        uint64_t start_ns = clock_ns();
        add_thread_usage(seen, -1.0 / passes);
        counter_set_start(set, pass);
        work->run(&checker->state, work->operations);
        counter_set_stop(set, one);
        add_thread_usage(seen, 1.0 / passes);
        seen->elapsed_ns += (double)(clock_ns() - start_ns) / passes;
        counter_totals_add_sample(all, one, pass, work->operations);
    }
    counter_totals_report(all, (struct counter_basis){.per_sample = true}, &seen->counters);
    counter_totals_free(all);
    counter_totals_free(one);
    if (work->expected[0].bounds == BOUNDS_SHARED)
        observe_traffic(checker, work, &seen->counters);
}

static json_t *add_check(const struct checker *checker, const struct known_work *work,
                         const struct expected_count *expected, json_t *checks)
{
    json_t *check = json_pack("{ss ss}", "work", work->name, "counter", expected->counter);
    if (checker->pmu && work->needs_pmu)
        fields_set_text(check, "pmu", checker->pmu);
    json_array_append_new(checks, check);
    return check;
}

/* Each of the judges returns false if the counter is wrong. */
static bool judge(const struct checker *checker, const struct known_work *work,
                  const struct expected_count *expected, const struct observation *seen,
                  const struct number *number, json_t *check)
{
    double low = expected->low, high = expected->high, counted = number->value;
    double operations = (double)work->operations;
    if (expected->bounds == BOUNDS_CLOCKS) {
        low *= seen->cpu_ns;
        high *= seen->elapsed_ns;
    } else if (strcmp(number->unit, "count") == 0 || strcmp(number->unit, "bytes") == 0) {
        counted /= operations;
        fields_set_text(check, "per", work->operation);
    }
    if (expected->bounds == BOUNDS_UNCACHED || expected->bounds == BOUNDS_SHARED)
        low *= 1 - checker->state.cached_share;
    if (expected->bounds == BOUNDS_PREEMPTED)
        high += seen->preemptions / operations;

    bool unclear = counted > high && expected->bounds == BOUNDS_SHARED;
    bool right = counted >= low && counted <= high;
    fields_set_text(check, "unit", number->unit);
    fields_set(check, "expected", json_pack("[o o]", json_figure(low), json_figure(high)));
    fields_set_real(check, "counted", counted);
    fields_set_text(check, "verdict", right ? "right" : unclear ? "unclear" : "wrong");
    if (unclear)
        fields_set_text(check, "reason",
                        "other programs' traffic is counted too; try an idle machine");
    return right || unclear;
}

/* A share that comes out beyond 100% is kept out of results, but is a wrong count all the same. */
static bool judge_missing(const char *reason, json_t *check)
{
    bool wrong = strstr(reason, EVENTS_DISAGREE);
    fields_set_text(check, "verdict", wrong ? "wrong" : "absent");
    fields_set_text(check, "reason", reason);
    return !wrong;
}

static bool applies(const struct checker *checker, const struct expected_count *expected)
{
    int index = catalog_index(expected->counter);
    return !(expected->bare_metal && checker->plan->in_guest) &&
           (index < 0 || plan_names_counter(checker->plan, index));
}

static bool try_work(struct checker *checker, const struct known_work *work,
                     struct counter_set *set, json_t *checks)
{
    struct observation seen = {0};
    bool right = true;
    observe(checker, work, set, &seen);
    for (const struct expected_count *expected = work->expected; expected->counter; expected++) {
        if (!applies(checker, expected))
            continue;
        const struct number *number = numbers_find(&seen.counters, expected->counter);
        json_t *check = add_check(checker, work, expected, checks);
        right &= number_available(number) ? judge(checker, work, expected, &seen, number, check)
                                          : judge_missing(number->reason, check);
    }
    numbers_free(&seen.counters);
    return right;
}

static void check_work(struct checker *checker, const struct known_work *work)
{
    struct counter_set *set = NULL;
    struct error err;
    const char *problem = work->needs_pmu ? counter_plan_pmu_problem(checker->plan) : NULL;
    prctl(PR_SET_NAME, work->name);
    if (!problem && ((work->prepare && work->prepare(&checker->state, &err) < 0) ||
                     counter_set_open(checker->plan, &set, &err) < 0))
        problem = err.message;
    json_t *checks = json_array();
    for (const struct expected_count *expected = work->expected; problem && expected->counter;
         expected++)
        if (applies(checker, expected))
            judge_missing(problem, add_check(checker, work, expected, checks));
    for (int tries = 1; !problem && !try_work(checker, work, set, checks) && tries < TRIES; tries++)
        json_array_clear(checks);
    json_array_extend(checker->checks, checks);
    json_decref(checks);
    counter_set_close(set);
}

/* The last one, since the first takes the most interrupts. False if none is allowed. */
static bool choose_cpu(const struct topology *topology, const struct core *core, unsigned *cpu)
{
    for (size_t i = topology->cpu_count; i-- > 0;) {
        *cpu = topology->cpus[i].id;
        if (topology->cpus[i].allowed && core_has_cpu(core, *cpu))
            return true;
    }
    return false;
}

static int check_cores(struct checker *checker, struct error *err)
{
    const struct counter_plan *plan = checker->plan;
    bool software_checked = false;
    for (const struct core *core = plan->cores; core < plan->cores + plan->core_count; core++) {
        if (!choose_cpu(checker->state.topology, core, &checker->state.cpu))
            continue;
        if (topology_pin(checker->state.topology, checker->state.cpu, err) < 0)
            return -1;
        checker->pmu = plan->core_count > 1 ? core->pmu : NULL;
        for (const struct known_work *work = known_works; work->name; work++)
            if (work->needs_pmu || !software_checked)
                check_work(checker, work);
        software_checked = true;
    }
    return 0;
}

static json_t *make_report(const struct checker *checker)
{
    const struct counter_plan *plan = checker->plan;
    json_t *report = json_object(), *works = json_object(), *check;
    size_t i;
    bool ok = true;
    for (const struct known_work *work = known_works; work->name; work++)
        fields_set_text(works, work->name, work->description);
    json_array_foreach (checker->checks, i, check) {
        ok &= strcmp(fields_text(check, "verdict", ""), "wrong") != 0;
    }
    fields_set_text(report, "schema", "mb-events-check/1");
    fields_set_text(report, "mb_version", mb_version);
    fields_set_bool(report, "ok", ok);
    plan_describe_machine(plan, report);
    fields_set(report, "machine", machine_describe(checker->state.topology));
    fields_set(report, "works", works);
    fields_set(report, "checks", json_incref(checker->checks));
    return report;
}

int counters_self_check(json_t **report, struct error *err)
{
    struct topology topology;
    struct counter_plan *plan = NULL;
    if (topology_load(&topology, err) < 0)
        return -1;
    struct checker checker = {.state.topology = &topology, .checks = json_array()};
    int status = topology_check_real(&topology, err);
    if (status == 0)
        status = counter_plan_new(COUNTERS_AUTO, NULL, &plan, err);
    checker.plan = plan;
    if (status == 0)
        status = check_cores(&checker, err);
    if (status == 0)
        *report = make_report(&checker);
    json_decref(checker.checks);
    work_state_free(&checker.state);
    counter_plan_free(plan);
    topology_free(&topology);
    return status;
}
