/* libmb: your own benchmarks on mb's runner, and named regions for mb stat and mb why.
 * The manual is libmb(3), MB_BENCH(3) and mb_region_begin(3).
 *
 *     cc -O2 bench.c $(pkg-config --cflags --libs mb)
 *
 * It needs GCC or Clang, and C99 or C++11. A name that ends in an underscore is private. */
#ifndef MB_H
#define MB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread's run of one benchmark. */
struct mb_bench;

/* Runs the benchmarks that the command line selects and prints their results. Returns 0, or 1 if a
 * benchmark failed, 2 for bad usage, and 3 if the machine failed. */
int mb_main(int argc, char **argv);

/* Defines a benchmark, whose body follows in braces. Only its MB_LOOP is timed. */
#define MB_BENCH(name, b) MB_DEFINE_(name, #name, b, "")
/* The same, run once for each combination of arguments such as "size=1K..1M*4 threads=1,2". */
#define MB_BENCH_WITH(name, b, arguments) MB_DEFINE_(name, #name, b, arguments)

/* What those two call before main. It copies the strings. `optimized` says whether the function
 * was compiled with optimisation. */
void mb_register(const char *name, void (*function)(struct mb_bench *), const char *arguments,
                 int optimized);

/* Repeats the statement that follows, and times it. */
#define MB_LOOP(b)                                                                                 \
    for (uint64_t mb_left_ = mb_loop_next(b); mb_left_; mb_left_ = mb_loop_step_((b), mb_left_))
/* What MB_LOOP calls: the number of iterations to run before calling again, or 0 at the end. */
uint64_t mb_loop_next(struct mb_bench *b);

/* For work that uses up its input. The MB_LOOP inside runs exactly `iterations` times:
 *     while (mb_batch(b, 1000)) { refill(); MB_LOOP(b) pop(); } */
int mb_batch(struct mb_bench *b, uint64_t iterations);

/* The value of an argument of MB_BENCH_WITH, or of --seed under the name "seed". */
uint64_t mb_arg(struct mb_bench *b, const char *name);
/* This thread's number, from 0, and the number of threads that run the benchmark. */
unsigned mb_thread_index(const struct mb_bench *b);
unsigned mb_thread_count(const struct mb_bench *b);

/* What one iteration processes. The result then has bytes_per_s or items_per_s. */
void mb_set_bytes(struct mb_bench *b, uint64_t bytes);
void mb_set_items(struct mb_bench *b, uint64_t items);

/* Each leaves the benchmark without figures, and gives the reason. Both return to the caller. */
void mb_fail(struct mb_bench *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
void mb_skip(struct mb_bench *b, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes the compiler forget the value of an integer, pointer, float or double variable. */
#define mb_hide(variable) __asm__ __volatile__("" : "+r"(variable))

/* Mark a phase of any program. Regions nest, and each ends on the thread that began it. */
void mb_region_begin(const char *name);
void mb_region_end(const char *name);

/* These spare the call while nothing watches the program. */
extern int mb_watched_;
#define MB_WATCHED_ __builtin_expect(__atomic_load_n(&mb_watched_, __ATOMIC_RELAXED), 0)
#define mb_region_begin(name) (MB_WATCHED_ ? mb_region_begin(name) : (void)0)
#define mb_region_end(name) (MB_WATCHED_ ? mb_region_end(name) : (void)0)

#ifdef __cplusplus
}
#endif

/* mb_keep(value) makes the compiler compute the value, and finish its writes to memory. A number or
 * a pointer must reach a register, or GCC would leave out the load in mb_keep(table[i]). A large
 * value stays where it is, since a copy of it would be timed. */
#ifdef __cplusplus
extern "C++" {
#include <type_traits>
template <class T>
inline __attribute__((always_inline)) void mb_keep_(const T &value, std::true_type)
{
    __asm__ __volatile__("" : : "r"(value) : "memory");
}
template <class T>
inline __attribute__((always_inline)) void mb_keep_(const T &value, std::false_type)
{
    if (sizeof(T) <= 2 * sizeof(void *))
        __asm__ __volatile__("" : : "r,m"(value) : "memory");
    else
        __asm__ __volatile__("" : : "m"(value) : "memory");
}
template <class T> inline __attribute__((always_inline)) void mb_keep(const T &value)
{
    mb_keep_(value, std::integral_constant < bool,
             std::is_scalar<T>::value && sizeof(T) <= sizeof(void *) > ());
}
}
#else
/* Type classes up to 8 are the integers, pointers and real numbers. */
#define MB_IS_WORD_(x) (__builtin_classify_type(x) <= 8 && sizeof(__typeof__(x)) <= sizeof(void *))
#define mb_keep(...)                                                                               \
    __extension__({                                                                                \
        if (sizeof(__typeof__((void)0, (__VA_ARGS__))) <= 2 * sizeof(void *)) {                    \
            __auto_type mb_kept_ = (__VA_ARGS__);                                                  \
            if (MB_IS_WORD_(mb_kept_))                                                             \
                __asm__ __volatile__("" : : "r"(mb_kept_) : "memory");                             \
            else                                                                                   \
                __asm__ __volatile__("" : : "r,m"(mb_kept_) : "memory");                           \
        } else {                                                                                   \
            __asm__ __volatile__("" : : "r,m"((__VA_ARGS__)) : "memory");                          \
        }                                                                                          \
    })
#endif

/* The empty statement keeps the compiler from merging the iterations into one. */
static inline __attribute__((always_inline, unused)) uint64_t mb_loop_step_(struct mb_bench *b,
                                                                            uint64_t left)
{
    __asm__ __volatile__("");
    return __builtin_expect(--left != 0, 1) ? left : mb_loop_next(b);
}

#ifdef __OPTIMIZE__
#define MB_OPTIMIZED_ 1
#else
#define MB_OPTIMIZED_ 0
#endif

/* An exception cannot pass through the library, so it fails the benchmark here. */
#if defined(__cplusplus) && defined(__cpp_exceptions)
extern "C++" {
#include <exception>
}
#define MB_CALL_(function, b)                                                                      \
    try {                                                                                          \
        function(b);                                                                               \
    } catch (const std::exception &mb_error_) {                                                    \
        mb_fail(b, "it threw an exception: %s", mb_error_.what());                                 \
    } catch (...) {                                                                                \
        mb_fail(b, "it threw an exception");                                                       \
    }
#else
#define MB_CALL_(function, b) function(b);
#endif

#define MB_DEFINE_(name, text, b, arguments)                                                       \
    static void mb_body_##name(struct mb_bench *);                                                 \
    static void mb_call_##name(struct mb_bench *mb_bench_)                                         \
    {                                                                                              \
        MB_CALL_(mb_body_##name, mb_bench_)                                                        \
    }                                                                                              \
    __attribute__((constructor)) static void mb_add_##name(void)                                   \
    {                                                                                              \
        mb_register(text, mb_call_##name, arguments, MB_OPTIMIZED_);                               \
    }                                                                                              \
    static void mb_body_##name(struct mb_bench *b) /* NOLINT(bugprone-macro-parentheses) */

#endif
