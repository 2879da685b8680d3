/* Text from users and from the machine: making it valid, safe to print, and safe to paste. */
#ifndef MB_BASE_TEXT_H
#define MB_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Unlike isdigit, safe for any char. */
static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* The bytes in the valid UTF-8 character at `text`, or 0. */
size_t text_utf8_length(const char *text, size_t available);
/* Writes UTF-8 to `out`, which has room for size * 3 / 2 bytes, and returns its length. It stops
 * before a character that is cut off; *used is what it read. A lone surrogate becomes U+FFFD. */
size_t text_from_utf16(const unsigned char *in, size_t size, bool big_endian, char *out,
                       size_t *used);
/* Likewise, with room for size * 3 bytes. */
size_t text_from_windows_1252(const unsigned char *in, size_t size, char *out);
/* Columns on a terminal. */
size_t text_width(const char *text);
/* The bytes of the longest start that fits in so many columns, and its width. */
size_t text_fitting(const char *text, size_t columns, size_t *width);

/* Each of these returns a string that the caller frees. */
/* Bytes that are not UTF-8 become U+FFFD. */
char *text_valid_utf8(const char *text);
/* Control characters and invalid bytes become \xNN, so that text cannot drive a terminal. */
char *text_printable(const char *text);
/* A command line that a POSIX shell splits back into the same words. */
char *text_shell_join(char *const words[], size_t count);

/* Finds the likeliest spelling of a mistyped word: offer every candidate, then read `best`. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL when nothing is close */
    size_t distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

#endif
