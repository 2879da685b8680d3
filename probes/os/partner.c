/* Round trips of one byte to another process, over two pipes or a TCP connection on loopback. A
 * process, because a switch between threads keeps the address space and so costs less. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/os/work.h"

/* It ends when mb kills it or dies. Ctrl-C is for mb, which then still needs its answer. */
static _Noreturn void echo(pid_t parent, int receive_fd, int send_fd)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char byte;
    if (getppid() == parent)
        while (read(receive_fd, &byte, 1) == 1 && write(send_fd, &byte, 1) == 1) {
        }
    _exit(0);
}

static int pin(pid_t pid, unsigned cpu, struct error *err)
{
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    cpu_set_t *set = alloc_zeroed(1, size);
    CPU_SET_S(cpu, size, set);
    int status = sched_setaffinity(pid, size, set) < 0
                     ? error_errno(err, ERR_MACHINE, "cannot pin a process to CPU %u", cpu)
                     : 0;
    free(set);
    return status;
}

static void close_pair(int first, int second)
{
    if (first >= 0)
        close(first);
    if (second >= 0 && second != first)
        close(second);
}

/* Takes over all four descriptors. In each pair the first is read and the second is written. */
static int start(struct os_work *work, const int ours[2], const int theirs[2], struct error *err)
{
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        echo(parent, theirs[0], theirs[1]);
    int status = child < 0 ? error_errno(err, ERR_MACHINE, "cannot start a process") : 0;
    close_pair(theirs[0], theirs[1]);
    if (status < 0) {
        close_pair(ours[0], ours[1]);
        return -1;
    }
    work->partner = (struct partner){child, .receive_fd = ours[0], .send_fd = ours[1]};
    return pin(child, work->partner_cpu, err);
}

void partner_stop(struct partner *partner)
{
    if (!partner->pid)
        return;
    kill(partner->pid, SIGKILL);
    while (waitpid(partner->pid, NULL, 0) < 0 && errno == EINTR) {
    }
    close_pair(partner->receive_fd, partner->send_fd);
    partner->pid = 0;
}

int os_open_pipes(struct os_work *work, struct error *err)
{
    int there[2] = {-1, -1}, back[2];
    if (pipe2(there, O_CLOEXEC) < 0 || pipe2(back, O_CLOEXEC) < 0) {
        error_record_errno(err, ERR_MACHINE, "cannot make a pipe");
        close_pair(there[0], there[1]);
        return -1;
    }
    return start(work, (int[]){back[0], there[1]}, (int[]){there[0], back[1]}, err);
}

/* Connects `client` through `listener`, and returns the other end, or -1 with errno set. */
static int connect_on_loopback(int listener, int client)
{
    struct sockaddr_in server = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in own = {0}, peer = {0};
    socklen_t size = sizeof server;
    /* A firewall that drops the packets would hold connect for minutes. */
    const struct timeval patience = {1}, forever = {0};
    if (setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        bind(listener, (struct sockaddr *)&server, size) < 0 || listen(listener, 1) < 0 ||
        getsockname(listener, (struct sockaddr *)&server, &size) < 0 ||
        connect(client, (struct sockaddr *)&server, size) < 0 ||
        getsockname(client, (struct sockaddr *)&own, &size) < 0 ||
        setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &forever, sizeof forever) < 0) {
        errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
        return -1;
    }
    for (;;) { /* another program may have connected first */
        int accepted = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC);
        if (accepted < 0 || peer.sin_port == own.sin_port)
            return accepted;
        close(accepted);
    }
}

int os_open_tcp(struct os_work *work, struct error *err)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int client = listener < 0 ? -1 : socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int server = client < 0 ? -1 : connect_on_loopback(listener, client);
    if (server < 0) {
        error_record_errno(err, ERR_MACHINE, "cannot connect over the loopback interface");
        close_pair(listener, client);
        return -1;
    }
    close(listener);
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return start(work, (int[]){client, client}, (int[]){server, server}, err);
}

/* False if the partner is gone, or the run was interrupted. */
static bool exchange(const struct partner *partner)
{
    char byte = 0;
    ssize_t count = write(partner->send_fd, &byte, 1);
    if (count == 1)
        do
            count = read(partner->receive_fd, &byte, 1);
        while (count < 0 && errno == EINTR && !interrupted());
    return count == 1;
}

int os_run_round_trips(struct worker *w, struct os_work *work, struct error *err)
{
    /* If the partner has been killed, that is an error to report and not a reason to die. */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    uint64_t start_ns;
    do {
        start_ns = clock_ns();
        if (!exchange(&work->partner))
            return interrupted() ? 0
                                 : error_set(err, ERR_MACHINE,
                                             "process %d, which answers the round trips, has "
                                             "ended; something else must have killed it",
                                             (int)work->partner.pid);
    } while (worker_continues_at(w, os_record_since(w, work, start_ns)));
    return 0;
}
