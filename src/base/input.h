/* The one reader of users' files and pipes. It unpacks gzip, turns text into UTF-8 and finds its
 * lines, through a window that holds what has been read and not yet consumed. Unlike gzread, it
 * hands over what a pipe has delivered so far. */
#ifndef MB_BASE_INPUT_H
#define MB_BASE_INPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/units.h"

/* Read this much before input_start_text to tell Windows-1252 from UTF-8 reliably. */
#define INPUT_SAMPLE_BYTES MIB

enum encoding {
    ENCODING_UTF8, /* or any other bytes, which are kept as they are */
    ENCODING_UTF16_LITTLE,
    ENCODING_UTF16_BIG,
    ENCODING_WINDOWS_1252,
};

struct input_window {
    char *data; /* has room for one more byte after `size` */
    size_t size;
    char *memory;
    size_t capacity;
};

/* Set `fd`, or call input_open. All zeros is closed. */
struct input {
    int fd;
    bool never_gzip; /* set it before the first read if the data may begin with any bytes */
    bool may_be_cut; /* a gzip stream or a character that stops short is no error */

    struct input_window window;
    bool ended;               /* nothing follows the window */
    bool cut_short;           /* it ended inside a gzip stream or a character */
    bool saw_return, saw_nul; /* until such a byte has come, no line need be searched for one */
    enum encoding encoding;
    struct gzip *gzip; /* NULL for a plain file */
    struct input_window undecoded;
};

struct input_line {
    char *text;            /* in the window */
    size_t length, ending; /* the ending is the bytes of its LF, CRLF or CR; 0 for none */
};

/* How messages speak of a path: "-" is standard input. */
const char *input_name(const char *path);
/* Refuses a path that cannot be read, without opening it, which would disturb a pipe. */
int input_check(const char *path, struct error *err);
int input_open(struct input *input, const char *path, struct error *err);
/* Closes the descriptor too, unless it is standard input. */
void input_close(struct input *input);

/* The errors of the functions below do not name the file. Each may move the window. */
/* Reads until the window has at least `bytes`, or to the end. */
int input_need(struct input *input, size_t bytes, struct error *err);
/* From here on the window holds UTF-8 without a byte-order mark. Refuses archives by name. */
int input_start_text(struct input *input, struct error *err);
/* Gives 1 and the line that starts at `offset` in the window, 0 at the end, or -1. It stops reading
 * a line once that is longer than `limit`. */
int input_line(struct input *input, size_t offset, size_t limit, struct input_line *line,
               struct error *err);

bool input_starts_with(const struct input *input, const char *bytes, size_t length);

static inline void input_consume(struct input *input, size_t bytes)
{
    input->window.data += bytes;
    input->window.size -= bytes;
}

#endif
