/* Bytes pass from a descriptor through zlib, if they are gzip, and through a decoder, if they are
 * not UTF-8. Plain UTF-8 is read straight into the window. */
#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/interrupt.h"
#include "base/text.h"

#define CHUNK_BYTES (64 * KIB)
#define MOST_UTF8_BYTES 3 /* that one byte of input can become */
/* Lines are searched in blocks, or each line of a file with only CRs would search all the rest. */
#define SEARCH_BYTES 512
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

struct gzip {
    z_stream stream;
    bool inside_member;
    unsigned char packed[2 * CHUNK_BYTES];
};

static const struct {
    const char *magic;
    size_t length;
    enum encoding encoding;
    const char *refusal;
} signatures[] = {
    {MAGIC("PK\3\4"),
     .refusal = "a zip archive or an Excel workbook; unpack it, or save the sheet as CSV"},
    {MAGIC("\xd0\xcf\x11\xe0"), .refusal = "an Excel workbook; save the sheet as CSV"},
    {MAGIC("\x28\xb5\x2f\xfd"),
     .refusal = "packed with zstd; pipe it through zstdcat and name the file -"},
    {MAGIC("\xfd\x37zXZ"), .refusal = "packed with xz; pipe it through xzcat and name the file -"},
    {MAGIC("\x04\x22\x4d\x18"),
     .refusal = "packed with lz4; pipe it through lz4cat and name the file -"},
    {MAGIC("BZh91AY"), .refusal = "packed with bzip2; pipe it through bzcat and name the file -"},
    {MAGIC("\x1f\x8b"), .refusal = "packed with gzip twice; unpack it once"},
    {MAGIC("\xff\xfe\0\0"), .refusal = "UTF-32; save it as UTF-8"},
    {MAGIC("\0\0\xfe\xff"), .refusal = "UTF-32; save it as UTF-8"},
    {MAGIC("\xef\xbb\xbf"), ENCODING_UTF8},
    {MAGIC("\xff\xfe"), ENCODING_UTF16_LITTLE},
    {MAGIC("\xfe\xff"), ENCODING_UTF16_BIG},
};

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

int input_check(const char *path, struct error *err)
{
    if (strcmp(path, "-") != 0 && access(path, R_OK) < 0)
        return error_errno(err, ERR_INPUT, "cannot open %s", path);
    return 0;
}

int input_open(struct input *input, const char *path, struct error *err)
{
    *input = (struct input){strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO};
    return input->fd < 0 ? error_errno(err, ERR_INPUT, "cannot open %s", path) : 0;
}

void input_close(struct input *input)
{
    if (input->fd > STDIN_FILENO)
        close(input->fd);
    if (input->gzip)
        inflateEnd(&input->gzip->stream);
    free(input->gzip);
    free(input->window.memory);
    free(input->undecoded.memory);
    *input = (struct input){0};
}

/* Gives the place for `more` bytes at the end of the window. */
static char *make_room(struct input_window *window, size_t more)
{
    size_t consumed = window->memory ? (size_t)(window->data - window->memory) : 0;
    if (consumed + window->size + more >= window->capacity) {
        if (consumed > 0)
            memmove(window->memory, window->data, window->size);
        if (3 * (window->size + more) >= 2 * window->capacity) {
            window->capacity = 2 * (window->size + more) + 1;
            window->memory = alloc_resize(window->memory, window->capacity, 1);
        }
        window->data = window->memory;
    }
    return window->data + window->size;
}

static ssize_t read_chunk(struct input *input, void *into, struct error *err)
{
    ssize_t got;
    while ((got = read(input->fd, into, CHUNK_BYTES)) < 0 && errno == EINTR)
        if (interrupted())
            return error_set(err, ERR_INPUT, "interrupted before its end");
    if (got < 0)
        return error_errno(err, errno == EIO ? ERR_MACHINE : ERR_INPUT, "cannot read it");
    input->ended = got == 0;
    return got;
}

static int stop_short(struct input *input, const char *what, struct error *err)
{
    input->cut_short = true;
    return input->may_be_cut
               ? 0
               : error_set(err, ERR_INPUT, "its %s is cut short; copy the file again", what);
}

static ssize_t unpack_chunk(struct input *input, void *into, struct error *err)
{
    struct gzip *gzip = input->gzip;
    z_stream *stream = &gzip->stream;
    bool may_hold_output = gzip->inside_member && stream->avail_out == 0;
    if (stream->avail_in == 0 && !may_hold_output) {
        ssize_t got = read_chunk(input, gzip->packed, err);
        if (got <= 0)
            return got == 0 && gzip->inside_member ? stop_short(input, "gzip data", err) : got;
        stream->next_in = gzip->packed;
        stream->avail_in = (unsigned)got;
    }
    if (!gzip->inside_member && *stream->next_in == 0) { /* padding, which gzip also allows */
        stream->next_in++;
        stream->avail_in--;
        return 0;
    }
    stream->next_out = into;
    stream->avail_out = CHUNK_BYTES;
    int code = inflate(stream, Z_NO_FLUSH);
    gzip->inside_member = code != Z_STREAM_END;
    if (code == Z_STREAM_END)
        inflateReset(stream);
    else if (code != Z_OK && code != Z_BUF_ERROR)
        return error_set(err, ERR_INPUT, "its gzip data is damaged (%s); copy the file again",
                         stream->msg ? stream->msg : "unreadable");
    return (ssize_t)(CHUNK_BYTES - stream->avail_out);
}

/* The window holds the first bytes of the file, which become the input of zlib. */
static int start_gzip(struct input *input, struct error *err)
{
    struct gzip *gzip = input->gzip = alloc_zeroed(1, sizeof *gzip);
    gzip->stream.next_in = memcpy(gzip->packed, input->window.data, input->window.size);
    gzip->stream.avail_in = (unsigned)input->window.size;
    input->window.size = 0;
    input->saw_return = input->saw_nul = false;
    if (inflateInit2(&gzip->stream, MAX_WBITS + 16) != Z_OK)
        return error_set(err, ERR_MACHINE, "out of memory");
    return 0;
}

static int decode(struct input *input, struct error *err)
{
    struct input_window *from = &input->undecoded, *to = &input->window;
    const unsigned char *in = (const unsigned char *)from->data;
    char *out = make_room(to, MOST_UTF8_BYTES * from->size);
    size_t used = from->size;
    to->size += input->encoding == ENCODING_WINDOWS_1252
                    ? text_from_windows_1252(in, used, out)
                    : text_from_utf16(in, used, input->encoding == ENCODING_UTF16_BIG, out, &used);
    from->data += used;
    from->size -= used;
    return input->ended && from->size > 0 ? stop_short(input, "UTF-16 text", err) : 0;
}

int input_need(struct input *input, size_t bytes, struct error *err)
{
    while (input->window.size < bytes && !input->ended) {
        bool decodes = input->encoding != ENCODING_UTF8;
        struct input_window *window = decodes ? &input->undecoded : &input->window;
        char *into = make_room(window, CHUNK_BYTES);
        ssize_t got = (input->gzip ? unpack_chunk : read_chunk)(input, into, err);
        if (got < 0)
            return -1;
        window->size += (size_t)got;
        input->saw_return = input->saw_return || memchr(into, '\r', (size_t)got);
        input->saw_nul = input->saw_nul || memchr(into, '\0', (size_t)got);
        if (decodes && decode(input, err) < 0)
            return -1;
        bool starts_gzip = !input->never_gzip && input_starts_with(input, MAGIC("\x1f\x8b"));
        input->never_gzip |= window->size >= 2;
        if (starts_gzip && start_gzip(input, err) < 0)
            return -1;
    }
    return 0;
}

bool input_starts_with(const struct input *input, const char *bytes, size_t length)
{
    return input->window.size >= length && memcmp(input->window.data, bytes, length) == 0;
}

static enum encoding guess_encoding(const char *bytes, size_t size, bool whole)
{
    /* Without a mark, UTF-16 shows by the zero half of its first characters. */
    if (size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return ENCODING_UTF16_LITTLE;
    if (size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return ENCODING_UTF16_BIG;
    /* Two bytes of an 8-bit encoding may be UTF-8 by chance, so it goes by the majority. */
    size_t strays = 0, characters = 0;
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        length = (unsigned char)bytes[at] < 0x80 ? 1 : text_utf8_length(bytes + at, size - at);
        characters += length > 1;
        strays += length == 0 && (whole || at + MOST_UTF8_BYTES < size);
    }
    return strays > characters ? ENCODING_WINDOWS_1252 : ENCODING_UTF8;
}

int input_start_text(struct input *input, struct error *err)
{
    size_t i = 0;
    while (i < COUNT_OF(signatures) &&
           !input_starts_with(input, signatures[i].magic, signatures[i].length))
        i++;
    if (i == COUNT_OF(signatures)) {
        input->encoding = guess_encoding(input->window.data, input->window.size, input->ended);
    } else if (signatures[i].refusal) {
        return error_set(err, ERR_INPUT, "it is %s", signatures[i].refusal);
    } else {
        input->encoding = signatures[i].encoding;
        input_consume(input, signatures[i].length);
    }
    if (input->encoding == ENCODING_UTF8)
        return 0;
    input->undecoded = input->window;
    input->window = (struct input_window){0};
    return decode(input, err);
}

/* The offset of the first CR or LF from `at`, or else the window's size. */
static size_t find_line_end(const struct input *input, size_t at)
{
    const struct input_window *window = &input->window;
    if (!input->saw_return) {
        const char *feed = memchr(window->data + at, '\n', window->size - at);
        return feed ? (size_t)(feed - window->data) : window->size;
    }
    for (size_t block; at < window->size; at += block) {
        const char *start = window->data + at;
        block = window->size - at < SEARCH_BYTES ? window->size - at : SEARCH_BYTES;
        const char *feed = memchr(start, '\n', block);
        const char *carriage = memchr(start, '\r', feed ? (size_t)(feed - start) : block);
        if (carriage || feed)
            return (size_t)((carriage ? carriage : feed) - window->data);
    }
    return window->size;
}

int input_line(struct input *input, size_t offset, size_t limit, struct input_line *line,
               struct error *err)
{
    const struct input_window *window = &input->window;
    size_t end = offset;
    while ((end = find_line_end(input, end)) == window->size && !input->ended &&
           end - offset <= limit)
        if (input_need(input, end + 1, err) < 0)
            return -1;
    size_t ending = end < window->size;
    if (ending && window->data[end] == '\r') {
        if (end + 2 > window->size && input_need(input, end + 2, err) < 0)
            return -1;
        ending += end + 1 < window->size && window->data[end + 1] == '\n';
    }
    *line = (struct input_line){window->data + offset, end - offset, ending};
    return end + ending > offset;
}
