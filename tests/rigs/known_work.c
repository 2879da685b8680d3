/* Work whose counts are known: known_work [faults N | writes N | naps N | loop N | fork | thread |
 * idlers N | touch FILE | await FILE]... Idlers are threads that only sleep. After fork or thread,
 * the rest is done by a child or by a second thread. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void fault(long pages)
{
    long page = sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i * page] = 1;
}

/* Two instructions a turn. */
static void loop(long turns)
{
#if defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#endif
}

static void repeat(const char *what, long count)
{
    int sink = open("/dev/null", O_WRONLY);
    for (long i = 0; i < count; i++)
        if (strcmp(what, "writes") == 0 ? write(sink, "", 1) < 0 : usleep(200) < 0)
            exit(1);
}

static void *idle(void *unused)
{
    pause();
    return NULL;
}

static void start_idlers(long count)
{
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    while (count-- > 0)
        if (pthread_create(&thread, &small, idle, NULL) != 0)
            exit(1);
}

static void *work(void *words)
{
    for (char **word = words; *word; word += 2) {
        pthread_t thread;
        if (strcmp(*word, "thread") == 0) {
            pthread_create(&thread, NULL, work, word + 1);
            pthread_join(thread, NULL);
            break;
        }
        if (strcmp(*word, "fork") == 0) {
            if (fork() == 0)
                work(word + 1);
            wait(NULL);
            break;
        }
        long count = strtol(word[1], NULL, 10);
        if (strcmp(*word, "faults") == 0)
            fault(count);
        else if (strcmp(*word, "loop") == 0)
            loop(count);
        else if (strcmp(*word, "idlers") == 0)
            start_idlers(count);
        else if (strcmp(*word, "touch") == 0)
            close(open(word[1], O_WRONLY | O_CREAT, 0666));
        else if (strcmp(*word, "await") != 0)
            repeat(*word, count);
        else /* for at most a minute, so that a failed test leaves nothing behind */
            for (int i = 0; i < 12000 && access(word[1], F_OK) < 0; i++)
                usleep(5000);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    work(argv + 1);
    return 0;
}
