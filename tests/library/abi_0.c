/* A program as libmb.so.0 first compiled it: it has that version's declarations and the expansions
 * of its macros, not today's header. Never change it. If it stops working, so have users' programs.
 */
#include <stdint.h>

struct mb_bench;
int mb_main(int, char **);
void mb_register(const char *, void (*)(struct mb_bench *), const char *, int);
uint64_t mb_loop_next(struct mb_bench *);
int mb_batch(struct mb_bench *, uint64_t);
uint64_t mb_arg(struct mb_bench *, const char *);
unsigned mb_thread_index(const struct mb_bench *);
unsigned mb_thread_count(const struct mb_bench *);
void mb_set_bytes(struct mb_bench *, uint64_t);
void mb_set_items(struct mb_bench *, uint64_t);
void mb_fail(struct mb_bench *, const char *, ...);
void mb_skip(struct mb_bench *, const char *, ...);
void(mb_region_begin)(const char *);
void(mb_region_end)(const char *);
extern int mb_watched_;

static void old(struct mb_bench *b)
{
    if (mb_arg(b, "n") == 1)
        mb_skip(b, "n is %d", 1);
    while (mb_batch(b, 5)) {
        uint64_t done = 0;
        for (uint64_t left = mb_loop_next(b); left; left = left > 1 ? left - 1 : mb_loop_next(b))
            done++;
        if (done != 5 || mb_thread_index(b) != 0 || mb_thread_count(b) != 1)
            mb_fail(b, "%d iterations", (int)done);
    }
    mb_set_bytes(b, mb_arg(b, "n"));
    mb_set_items(b, 2);
}

int main(int argc, char **argv)
{
    if (mb_watched_)
        (mb_region_begin)("all");
    mb_register("old", old, "n=1,8G", 1);
    int code = mb_main(argc, argv);
    if (mb_watched_)
        (mb_region_end)("all");
    return code;
}
