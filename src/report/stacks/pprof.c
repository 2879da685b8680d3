/* pprof's profile.proto. It needs only two of the wire types of Protocol Buffers: a varint, and
 * bytes after their length. Fields may come in any order, so each is written when first needed. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "report/report.h"
#include "result/stacks.h"

/* The numbers of each message's fields. */
/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_DURATION_NS = 10, PROFILE_COMMENT = 13 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES,
       MAPPING_HAS_LINES, MAPPING_HAS_INLINED };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
/* clang-format on */

struct message {
    unsigned char *bytes;
    size_t size;
};

static void put_varint(struct message *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        APPEND(message->bytes, message->size, (unsigned char)(value | 0x80));
    APPEND(message->bytes, message->size, (unsigned char)value);
}

static void put_number(struct message *message, uint64_t field, uint64_t value)
{
    put_varint(message, field << 3);
    put_varint(message, value);
}

static void put_bytes(struct message *message, uint64_t field, const void *bytes, size_t size)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, size);
    for (size_t i = 0; i < size; i++)
        APPEND(message->bytes, message->size, ((const unsigned char *)bytes)[i]);
}

/* Frees the inner message. */
static void put_message(struct message *message, uint64_t field, struct message inner)
{
    put_bytes(message, field, inner.bytes, inner.size);
    free(inner.bytes);
}

static struct message pair_of(uint64_t first_field, uint64_t first, uint64_t second_field,
                              uint64_t second)
{
    struct message message = {0};
    put_number(&message, first_field, first);
    put_number(&message, second_field, second);
    return message;
}

struct writer {
    struct message profile;
    struct stacks stacks;
    struct string_table strings, mappings, functions, locations;
};

/* pprof prints these on a terminal as they are. */
static uint64_t string_id(struct writer *w, const char *text)
{
    char *printable = text_printable(text);
    size_t known = w->strings.count, id = string_table_add(&w->strings, printable);
    if (id == known)
        put_bytes(&w->profile, PROFILE_STRING, printable, strlen(printable));
    free(printable);
    return id;
}

/* Frees the key. Ids start at 1, since 0 means none. */
static bool is_new(struct string_table *table, char *key, uint64_t *id)
{
    size_t known = table->count;
    *id = string_table_add(table, key) + 1;
    free(key);
    return *id > known;
}

static uint64_t mapping_id(struct writer *w, const char *module)
{
    uint64_t id;
    if (is_new(&w->mappings, alloc_printf("%s", module), &id)) {
        struct message mapping = pair_of(MAPPING_ID, id, MAPPING_FILE, string_id(w, module));
        /* With these set, pprof does not look for the file to read its symbols. */
        for (uint64_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
            put_number(&mapping, field, true);
        put_message(&w->profile, PROFILE_MAPPING, mapping);
    }
    return id;
}

/* A function has no system name, because pprof would shorten one that equals its name. */
static uint64_t function_id(struct writer *w, const struct stack_frame *frame)
{
    uint64_t id;
    if (is_new(&w->functions, alloc_printf("%s\n%s", frame->function, frame->file), &id)) {
        struct message function =
            pair_of(FUNCTION_ID, id, FUNCTION_NAME, string_id(w, frame->function));
        put_number(&function, FUNCTION_FILE, string_id(w, frame->file));
        put_message(&w->profile, PROFILE_FUNCTION, function);
    }
    return id;
}

/* A location is a frame and those that are inlined into it. */
static uint64_t location_id(struct writer *w, const struct stack_frame **frames, size_t count)
{
    uint64_t id;
    char *key = alloc_zeroed(count, sizeof "18446744073709551615,"), *end = key;
    for (size_t i = 0; i < count; i++)
        end += sprintf(end, "%td,", frames[i] - w->stacks.frames);
    if (is_new(&w->locations, key, &id)) {
        struct message location =
            pair_of(LOCATION_ID, id, LOCATION_MAPPING, mapping_id(w, frames[0]->module));
        for (size_t i = count; i-- > 0;)
            put_message(
                &location, LOCATION_LINE,
                pair_of(LINE_FUNCTION, function_id(w, frames[i]), LINE_NUMBER, frames[i]->line));
        put_message(&w->profile, PROFILE_LOCATION, location);
    }
    return id;
}

static struct message strings_of(struct writer *w, uint64_t first_field, const char *first,
                                 uint64_t second_field, const char *second)
{
    uint64_t first_id = string_id(w, first);
    return pair_of(first_field, first_id, second_field, string_id(w, second));
}

static void put_sample(struct writer *w, const struct timed_stack *stack)
{
    struct message sample = {0};
    for (size_t end = stack->depth, start = end; start-- > 0;)
        if (start == 0 || !stack->frames[start]->inlined) {
            put_number(&sample, SAMPLE_LOCATION,
                       location_id(w, stack->frames + start, end - start));
            end = start;
        }
    put_number(&sample, SAMPLE_VALUE, stack->ns);
    put_message(&sample, SAMPLE_LABEL, strings_of(w, LABEL_KEY, "cause", LABEL_TEXT, stack->cause));
    put_message(&sample, SAMPLE_LABEL,
                strings_of(w, LABEL_KEY, "thread", LABEL_TEXT, stack->thread));
    put_message(&w->profile, PROFILE_SAMPLE, sample);
}

static int write_gzipped(FILE *out, const struct message *message, struct error *err)
{
    const int gzip_window = MAX_WBITS + 16, memory_level = 8;
    unsigned char buffer[1 << 14];
    z_stream stream = {.next_in = message->bytes, .avail_in = (uInt)message->size};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, memory_level,
                              Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        stream.next_out = buffer;
        stream.avail_out = sizeof buffer;
        status = deflate(&stream, Z_FINISH);
        fwrite(buffer, 1, sizeof buffer - stream.avail_out, out);
    }
    deflateEnd(&stream);
    return status == Z_STREAM_END
               ? 0
               : error_set(err, ERR_MACHINE, "cannot compress the profile: %s", zError(status));
}

int export_pprof(FILE *out, const struct result *result, struct error *err)
{
    struct writer w = {.stacks = stacks_read(result)};
    double duration_ns = numbers_value(&result->metrics, "time_s") * NS_PER_S;
    string_id(&w, ""); /* the format requires this to be the first */
    put_message(&w.profile, PROFILE_SAMPLE_TYPE,
                strings_of(&w, TYPE_NAME, "time", TYPE_UNIT, "nanoseconds"));
    put_number(&w.profile, PROFILE_COMMENT, string_id(&w, result->name));
    if (duration_ns > 0 && duration_ns < 0x1p62)
        put_number(&w.profile, PROFILE_DURATION_NS, (uint64_t)duration_ns);
    /* pprof takes the first mapping for the program, which is where a stack starts. */
    if (w.stacks.count)
        mapping_id(&w, w.stacks.items[0].frames[0]->module);
    for (size_t i = 0; i < w.stacks.count; i++)
        put_sample(&w, &w.stacks.items[i]);
    int status = write_gzipped(out, &w.profile, err);
    free(w.profile.bytes);
    string_table_free(&w.strings);
    string_table_free(&w.mappings);
    string_table_free(&w.functions);
    string_table_free(&w.locations);
    stacks_free(&w.stacks);
    return status;
}
