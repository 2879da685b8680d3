/* A thread drains a pipe while the caller waits for the program. A file in its place would let a
 * chatty program fill the disk or the memory. */
#include "process/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "result/json.h"

#define CHUNK_BYTES 65536
#define LAST_WORDS_BYTES 1000
#define LAST_LINES 3

static void keep(struct capture *capture, const char *bytes, size_t count)
{
    if (capture->size + count >= capture->capacity) {
        capture->capacity = 2 * (capture->size + count);
        capture->text = alloc_resize(capture->text, capture->capacity, 1);
    }
    memcpy(capture->text + capture->size, bytes, count);
    capture->size += count;

    if (capture->kind == CAPTURE_LAST_WORDS && capture->size > LAST_WORDS_BYTES) {
        memmove(capture->text, capture->text + capture->size - LAST_WORDS_BYTES, LAST_WORDS_BYTES);
        capture->size = LAST_WORDS_BYTES;
    }
    capture->text[capture->size] = '\0';
    if (capture->kind == CAPTURE_TEXT)
        capture->discarding = capture->size > RESULT_FILE_LIMIT || memchr(bytes, '\0', count);
}

static ssize_t read_chunk(struct capture *capture)
{
    char chunk[CHUNK_BYTES];
    ssize_t count = read(capture->read_fd, chunk, sizeof chunk);
    if (count > 0 && !capture->discarding)
        keep(capture, chunk, (size_t)count);
    return count;
}

static void *drain(void *argument)
{
    struct capture *capture = argument;
    struct pollfd fds[] = {{capture->read_fd, POLLIN}, {capture->stop_fd, POLLIN}};
    while (poll(fds, COUNT_OF(fds), -1) >= 0 && !fds[1].revents)
        read_chunk(capture);

    /* Only what is there now: something that the program left running may never stop writing. */
    int waiting = 0;
    ioctl(capture->read_fd, FIONREAD, &waiting);
    for (ssize_t count = 1; waiting > 0 && count > 0; waiting -= (int)count)
        count = read_chunk(capture);
    return NULL;
}

static void close_all(struct capture *capture)
{
    close(capture->fd);
    close(capture->read_fd);
    if (capture->stop_fd >= 0)
        close(capture->stop_fd);
}

int capture_start(struct capture *capture, enum capture_kind kind, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, ERR_MACHINE, "cannot make a pipe");
    *capture = (struct capture){
        .fd = ends[1], .kind = kind, .read_fd = ends[0], .stop_fd = eventfd(0, EFD_CLOEXEC)};
    if (capture->stop_fd >= 0) {
        /* Signals must wake the thread that waits for the program, not this one. */
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        int failure = pthread_create(&capture->thread, NULL, drain, capture);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (!failure)
            return 0;
        errno = error_of_thread_start(failure);
    }
    error_record_errno(err, ERR_MACHINE, "cannot start reading a program's output");
    close_all(capture);
    return -1;
}

char *capture_finish(struct capture *capture)
{
    eventfd_write(capture->stop_fd, 1);
    pthread_join(capture->thread, NULL);
    close_all(capture);
    if (capture->text && !capture->discarding)
        return capture->text;
    free(capture->text);
    return alloc_string("");
}

char *capture_last_lines(const char *last_words)
{
    char *copy = alloc_string(last_words);
    char *words = text_trim(copy);
    unsigned lines = 0;
    for (char *at = words + strlen(words); at > words; at--) {
        if (at[-1] == '\n' && ++lines == LAST_LINES)
            words = at;
        else if (at[-1] == '\n')
            at[-1] = ' ';
    }
    return memmove(copy, words, strlen(words) + 1);
}

char *capture_describe_end(int status, const char *last_words)
{
    char *words = capture_last_lines(last_words);
    const char *colon = *words ? ": " : "";
    char *text;
    if (WIFSIGNALED(status))
        text = alloc_printf("was killed by signal %d (%s)%s%s", WTERMSIG(status),
                            strsignal(WTERMSIG(status)), colon, words);
    else
        text = alloc_printf("exited with status %d%s%s", WEXITSTATUS(status), colon, words);
    free(words);
    return text;
}
