/* The reader of PerfMonger's files, on streams that are encoded here. */
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/random.h"
#include "monitor/rates.h"
#include "monitor/replay/recording.h"

enum {
    INT = 2,
    STRING = 6,
    HEADER = 65,
    LINUX_HEADER,
    TIME,
    RECORD,
    CPU,
    CORE,
    CORES,
    MEMORY,
    INTERRUPTS,
    IRQ,
    IRQS,
    INTS
};

struct stream {
    unsigned char bytes[4096];
    size_t size, message;
};

static void put_unsigned(struct stream *s, uint64_t value)
{
    if (value >= 0x80) {
        s->bytes[s->size++] = 256 - 8;
        for (int shift = 56; shift > 0; shift -= 8)
            s->bytes[s->size++] = (unsigned char)(value >> shift);
    }
    s->bytes[s->size++] = (unsigned char)value;
}

/* As gob writes a signed number. */
static uint64_t zigzag(int64_t value)
{
    return value < 0 ? ~(uint64_t)value << 1 | 1 : (uint64_t)value << 1;
}

static void put_all(struct stream *s, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_unsigned(s, values[i]);
}
#define PUT(s, ...) put_all(s, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static void put_string(struct stream *s, const char *text)
{
    put_unsigned(s, strlen(text));
    while (*text)
        s->bytes[s->size++] = (unsigned char)*text++;
}

/* A message's length takes three bytes here, and is filled in at its end. */
static void begin(struct stream *s, int type)
{
    s->message = s->size;
    s->size += 3;
    put_unsigned(s, zigzag(type));
}

static void end(struct stream *s)
{
    size_t length = s->size - s->message - 3;
    memcpy(s->bytes + s->message, (unsigned char[]){256 - 2, length >> 8, length & 0xff}, 3);
}

static void begin_type(struct stream *s, int id, unsigned wire_field, const char *name)
{
    begin(s, -id);
    PUT(s, wire_field, 1, 1);
    put_string(s, name);
    PUT(s, 1, zigzag(id), 0);
}

struct member {
    const char *name;
    int type;
};

static void define_struct(struct stream *s, int id, const char *name, const struct member *members,
                          size_t count)
{
    begin_type(s, id, 3, name);
    PUT(s, 1, count);
    for (size_t i = 0; i < count; i++) {
        PUT(s, 1);
        put_string(s, members[i].name);
        PUT(s, 1, zigzag(members[i].type), 0);
    }
    PUT(s, 0, 0);
    end(s);
}
#define STRUCT(s, id, name, ...)                                                                   \
    define_struct(s, id, name, (struct member[]){__VA_ARGS__},                                     \
                  COUNT_OF(((struct member[]){__VA_ARGS__})))

static void define_slice(struct stream *s, int id, int element)
{
    begin_type(s, id, 2, "slice");
    PUT(s, 1, zigzag(element), 0, 0);
    end(s);
}

/* The fields are in an order of their own, with one that no PerfMonger has and many left out. */
static void put_start(struct stream *s)
{
    STRUCT(s, HEADER, "CommonHeader", {"Hostname", STRING});
    begin(s, HEADER);
    PUT(s, 1);
    put_string(s, "db7");
    PUT(s, 0);
    end(s);
    STRUCT(s, LINUX_HEADER, "LinuxHeader", {"DevsParts", INTS});
    begin(s, LINUX_HEADER);
    PUT(s, 0);
    end(s);
    STRUCT(s, RECORD, "StatRecord", {"Time", TIME}, {"Future", INTS}, {"Mem", MEMORY}, {"Cpu", CPU},
           {"Interrupt", INTERRUPTS});
    begin_type(s, TIME, 5, "Time");
    PUT(s, 0, 0);
    end(s);
    STRUCT(s, CPU, "CpuStat", {"CoreStats", CORES});
    STRUCT(s, CORE, "CpuCoreStat", {"Idle", INT}, {"Sys", INT}, {"User", INT});
    STRUCT(s, MEMORY, "MemStat", {"Dirty", INT}, {"MemTotal", INT});
    STRUCT(s, INTERRUPTS, "InterruptStat", {"Entries", IRQS});
    STRUCT(s, IRQ, "InterruptStatEntry", {"IrqNo", INT}, {"IntrCounts", INTS});
    define_slice(s, CORES, CORE);
    define_slice(s, IRQS, IRQ);
    define_slice(s, INTS, INT);
}

/* After `second` real seconds: 25% user, 10 interrupts a second from IRQ 0 and 70 from the system.
 */
static void put_record(struct stream *s, int64_t second, int64_t wall_s)
{
    begin(s, RECORD);
    PUT(s, 1, 15, 1);
    for (int shift = 56; shift >= 0; shift -= 8)
        s->bytes[s->size++] = (unsigned char)((INT64_C(62135596800) + wall_s) >> shift);
    PUT(s, 0, 0, 0, 0, 0, 0);
    PUT(s, 1, 2, 7, 7);
    PUT(s, 1, 2, zigzag(4096), 0);
    PUT(s, 1, 1, 1, 1, zigzag(75 * second), 2, zigzag(25 * second), 0, 0);
    PUT(s, 1, 1, 2, 2, 1, zigzag(10 * second), 0, 1, zigzag(-1), 1, 1, zigzag(70 * second), 0, 0);
    PUT(s, 0);
    end(s);
}

static struct stream stepped_recording(void)
{
    static const int64_t wall_s[] = {1700000001, 1700000002, 1699996403, 1700090000, 1700090001};
    struct stream s = {0};
    put_start(&s);
    for (size_t i = 0; i < COUNT_OF(wall_s); i++)
        put_record(&s, (int64_t)i + 1, wall_s[i]);
    return s;
}

static int read_all(const struct stream *s, struct usage *total, enum recording_ending *ending,
                    struct error *err)
{
    int fd = memfd_create("pgr", 0), status;
    assert_int_equal(pwrite(fd, s->bytes, s->size, 0), s->size);
    struct recording *recording;
    const struct usage *interval;
    if (recording_start((struct input){fd}, "old.pgr", &recording, err) < 0)
        return -1;
    while ((status = recording_next(recording, &interval, err)) > 0)
        usage_add(total, interval);
    *ending = recording_facts(recording)->ending;
    recording_close(recording);
    return status;
}

static void fields_are_matched_by_name_and_a_stepped_clock_bends_nothing(void **state)
{
    struct stream s = stepped_recording();
    struct usage total = {0};
    enum recording_ending ending;
    struct error err;
    assert_ok(read_all(&s, &total, &ending, &err), &err);
    assert_int_equal(ending, ENDING_WHOLE);
    assert_near(total.seconds, 4, 0);
    assert_near(rates_cpu(usage_device(&total, SUBSYSTEM_CPU, "0")).of[TICKS_USER], 25, 0);
    const struct device *interrupts = usage_device(&total, SUBSYSTEM_INTERRUPTS, "0");
    assert_near(device_rate(interrupts, INTERRUPTS_DEVICE), 10, 0);
    assert_near(device_rate(interrupts, INTERRUPTS_SYSTEM), 70, 0);
    /* Dirty was left out because it is zero; this file has no such field as Cached. */
    assert_near(rates_memory(&total).total, 4096 * 1024, 0);
    assert_near(rates_memory(&total).dirty, 0, 0);
    assert_true(isnan(rates_memory(&total).cached));
    usage_free(&total);
}

static void a_file_cut_inside_its_last_record_keeps_the_others(void **state)
{
    struct stream s = stepped_recording();
    while (--s.size > s.message) {
        struct usage total = {0};
        enum recording_ending ending;
        struct error err;
        assert_ok(read_all(&s, &total, &ending, &err), &err);
        assert_int_equal(ending, ENDING_TORN);
        assert_near(total.seconds, 3, 0);
        usage_free(&total);
    }
}

static void random_damage_gives_an_error_that_names_the_file_or_no_negative_rate(void **state)
{
    struct rng rng = rng_seeded(1, 0);
    size_t refused = 0;
    for (int round = 0; round < 1000; round++) {
        struct stream s = stepped_recording();
        s.bytes[rng_below(&rng, s.size)] = (unsigned char)rng_next(&rng);
        struct usage total = {0};
        enum recording_ending ending;
        struct error err;
        if (read_all(&s, &total, &ending, &err) < 0) {
            assert_int_equal(err.kind, ERR_INPUT);
            assert_contains(err.message, "old.pgr: ");
            refused++;
        }
        assert_false(device_rate(usage_device(&total, SUBSYSTEM_CPU, "0"), TICKS_USER) < 0);
        usage_free(&total);
    }
    assert_in_range(refused, 200, 999);
}

static void a_type_that_contains_itself_is_refused_at_the_limit(void **state)
{
    struct stream s = {0};
    STRUCT(&s, HEADER, "CommonHeader", {"Next", HEADER});
    begin(&s, HEADER);
    for (int i = 0; i < 1000; i++)
        PUT(&s, 1);
    end(&s);
    struct usage total = {0};
    enum recording_ending ending;
    struct error err;
    assert_int_equal(read_all(&s, &total, &ending, &err), -1);
    assert_contains(err.message, "nested beyond the limit of 32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_matched_by_name_and_a_stepped_clock_bends_nothing),
        cmocka_unit_test(a_file_cut_inside_its_last_record_keeps_the_others),
        cmocka_unit_test(random_damage_gives_an_error_that_names_the_file_or_no_negative_rate),
        cmocka_unit_test(a_type_that_contains_itself_is_refused_at_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
