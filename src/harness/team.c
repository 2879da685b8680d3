#include "harness/team.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "base/arithmetic.h"

#define STACK_BYTES (2 * MIB)
/* Ends a worker's sleep or wait for I/O once the main thread has seen an interrupt. */
#define WAKE_SIGNAL SIGURG
#define DELAY_STEP_NS 20000000

struct member {
    _Alignas(FALSE_SHARING_BYTES) struct meter meter;
    pthread_t thread;
    sem_t go;
};

struct team {
    struct job *job;
    const struct counter_plan *counters;
    struct member *members;
    unsigned started;
    const struct assignment *assignment; /* NULL tells the threads to end */
    sem_t done;
    atomic_uint working, measuring; /* threads not yet done; measured threads still in the phase */
    atomic_bool failed, cancelled;  /* the latter by another team of its ring */
    struct team *next;              /* in that ring; NULL for a team that runs alone */
    struct error error;             /* the first */
    _Alignas(FALSE_SHARING_BYTES) struct barrier between_phases;
    _Alignas(FALSE_SHARING_BYTES) struct barrier within_phase;
};

bool worker_barrier(struct worker *w)
{
    return barrier_wait(&w->team->within_phase);
}

static void cancel_others(const struct team *team)
{
    for (struct team *other = team->next; other && other != team; other = other->next) {
        atomic_store(&other->cancelled, true);
        atomic_store(&other->job->stop, true);
    }
}

static void fail(struct team *team, const struct error *err)
{
    if (!atomic_exchange(&team->failed, true))
        team->error = *err;
    atomic_store(&team->job->stop, true);
    cancel_others(team);
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0) {
    }
}

static void report_done(struct team *team)
{
    if (atomic_fetch_sub(&team->working, 1) > 1)
        return;
    if (team->job->spec->ends_others)
        cancel_others(team);
    sem_post(&team->done);
}

/* The first barrier gathers threads that slept; the second, met by all while awake, lets them go
 * together. Between the two nobody is in a phase, so its state can be set anew. */
static void line_up(struct worker *w, const struct assignment *assignment)
{
    struct team *team = w->team;
    barrier_wait(&team->between_phases);
    if (w->index == 0) {
        barrier_mend(&team->within_phase);
        atomic_store(&w->job->first_start_ns, 0);
        atomic_store(&team->measuring, w->job->worker_count - w->job->spec->load_threads);
        w->job->warming_up = assignment->warms_up;
        /* In this order, a cancellation that arrives meanwhile is not lost. */
        atomic_store(&w->job->stop, false);
        if (atomic_load(&team->failed) || atomic_load(&team->cancelled))
            atomic_store(&w->job->stop, true);
    }
    barrier_wait(&team->between_phases);
}

static void await_start(const struct team *team, uint64_t start_ns)
{
    while (start_ns && clock_ns() < start_ns && !atomic_load(&team->cancelled) && !interrupted())
        clock_sleep_until(smaller(start_ns, clock_ns() + DELAY_STEP_NS));
}

static void run_sample(struct worker *w, const struct assignment *assignment)
{
    struct team *team = w->team;
    const struct probe *probe = w->job->spec->probe;
    struct error err = {0};
    await_start(team, assignment->start_ns);
    w->tally = (struct tally){0};
    w->elapsed_ns = 0;
    if (probe->reset && !probe->phases[assignment->first_phase].setup)
        probe->reset(w);
    for (unsigned phase = assignment->first_phase; phase < assignment->end_phase; phase++) {
        line_up(w, assignment);
        /* A later phase builds on an earlier one, so none follows one that was cut short. */
        bool skipped =
            phase > assignment->first_phase && (atomic_load(&team->failed) || interrupted());
        if (!skipped && meter_run_phase(w, assignment, phase, &err) < 0)
            fail(team, &err);
        barrier_break(&team->within_phase);
        if (w->role == ROLE_MEASURED && atomic_fetch_sub(&team->measuring, 1) == 1)
            atomic_store(&w->job->stop, true);
    }
}

static void *member_main(void *argument)
{
    struct worker *w = argument;
    struct team *team = w->team;
    const struct probe *probe = w->job->spec->probe;
    struct error err = {0};
    bool ready = topology_pin(w->job->topology, w->binding->cpu, &err) == 0 &&
                 meter_open(w->meter, team->counters, probe->sleeps, &err) == 0;
    if (!ready || (probe->attach && probe->attach(w, &err) < 0))
        fail(team, &err);
    barrier_break(&team->within_phase);
    for (;;) {
        report_done(team);
        wait_for(&team->members[w->index].go);
        if (!team->assignment)
            break;
        for (const struct assignment *step = team->assignment; step; step = step->then)
            run_sample(w, step);
    }
    if (ready && probe->detach)
        probe->detach(w);
    meter_close(w->meter);
    return NULL;
}

struct team *team_new(struct job *job, const struct placement *placement,
                      const struct counter_plan *counters)
{
    unsigned count = placement->count;
    struct team *team = alloc_isolated(1, sizeof *team);
    team->job = job;
    team->counters = counters;
    team->members = alloc_isolated(count, sizeof *team->members);
    team->between_phases.parties = team->within_phase.parties = count;
    team->between_phases.spin = team->within_phase.spin = !placement->shares_cpus;
    sem_init(&team->done, 0, 0);
    job->workers = alloc_isolated(count, sizeof *job->workers);
    job->worker_count = count;
    for (unsigned i = 0; i < count; i++) {
        sem_init(&team->members[i].go, 0, 0);
        job->workers[i] = (struct worker){
            .job = job,
            .binding = &placement->bindings[i],
            .index = i,
            .role = i + job->spec->load_threads < count ? ROLE_MEASURED : ROLE_LOAD,
            .meter = &team->members[i].meter,
            .team = team,
        };
    }
    return team;
}

static void on_wake(int number)
{
}

/* The handler is set only now. Inside another program no interrupt is ever caught, so there the
 * signal stays the host's. */
static void wake_all(const struct team *team)
{
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = on_wake}, NULL);
    for (unsigned i = 0; i < team->started; i++)
        pthread_kill(team->members[i].thread, WAKE_SIGNAL);
}

int team_await(struct team *team, struct error *err)
{
    if (team->next && interrupted()) /* the signal came while another team was awaited */
        wake_all(team);
    while (sem_wait(&team->done) < 0)
        if (interrupted())
            wake_all(team);
    if (!atomic_load(&team->failed))
        return 0;
    *err = team->error;
    return -1;
}

/* The threads inherit a mask that leaves the signals of base/interrupt.h to the main thread. */
static int create_threads(struct team *team)
{
    sigset_t interrupts, before;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigaddset(&interrupts, SIGHUP);
    sigaddset(&interrupts, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &interrupts, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int cause = 0;
    while (!cause && team->started < team->job->worker_count) {
        cause = pthread_create(&team->members[team->started].thread, &attributes, member_main,
                               &team->job->workers[team->started]);
        team->started += !cause;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

int team_start(struct team *team, struct error *err)
{
    unsigned count = team->job->worker_count;
    atomic_store(&team->working, count);
    int cause = create_threads(team);
    if (cause) {
        errno = error_of_thread_start(cause);
        error_record_errno(err, ERR_MACHINE, "cannot start thread %u of %u%s", team->started + 1,
                           count, errno == EAGAIN ? " (use fewer, or raise ulimit -u)" : "");
        fail(team, err);
        barrier_break(&team->within_phase);
        for (unsigned i = team->started; i < count; i++)
            report_done(team);
    }
    return team_await(team, err);
}

static void send(struct team *team, const struct assignment *assignment)
{
    team->assignment = assignment;
    atomic_store(&team->working, team->started);
    for (unsigned i = 0; i < team->started; i++)
        sem_post(&team->members[i].go);
}

void team_begin(struct team *team, const struct assignment *assignment)
{
    atomic_store(&team->job->stop, false);
    send(team, assignment);
}

int team_run(struct team *team, const struct assignment *assignment, struct error *err)
{
    team_begin(team, assignment);
    return team_await(team, err);
}

void team_link(struct team *team, struct team *next)
{
    team->next = next;
}

void team_stop(struct team *team)
{
    send(team, NULL);
    for (; team->started; team->started--)
        pthread_join(team->members[team->started - 1].thread, NULL);
}

void team_free(struct team *team)
{
    free(team->job->workers);
    free(team->members);
    free(team);
}
