/* Finds keys that a person would take for one, although they are different texts. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "data/dictionary.h"
#include "data/records.h"

#define MOST_TEXTS 65536
#define LONGEST_TEXT 255

/* U+0300 to U+033F: macOS stores an accented letter as the plain one and one of these. */
static bool is_accent(const unsigned char *at)
{
    return at[0] == 0xcc && at[1];
}

/* The length of the character at `text` if it takes no room on a screen, or else 0: a soft hyphen,
 * a zero-width space or joiner, a mark of direction, or a byte-order mark. */
static size_t invisible_length(const char *text)
{
    static const char *const invisible[] = {"\u00ad", "\u200b", "\u200c", "\u200d",
                                            "\u200e", "\u200f", "\u2060", "\ufeff"};
    for (size_t i = 0; (unsigned char)*text >= 0x80 && i < COUNT_OF(invisible); i++)
        if (text_starts_with(text, invisible[i]))
            return strlen(invisible[i]);
    return 0;
}

/* With `blur_accents`, every accented Latin letter becomes a question mark. */
static size_t simplify(const char *text, bool blur_accents, char *out)
{
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        unsigned c = *at;
        size_t hidden = invisible_length((const char *)at);
        if (hidden) {
            at += hidden - 1;
            continue;
        }
        if (c == 0xef && (at[1] == 0xbc || at[1] == 0xbd) && at[2]) { /* full-width ASCII */
            c = ' ' + (at[1] == 0xbd ? 0x40 : 0) + (at[2] & 0x3f);
            at += 2;
        } else if (c == 0xc2 && at[1] == 0xa0) { /* a no-break space */
            c = ' ';
            at++;
        } else if (blur_accents && (is_accent(at) || (c >= 0xc3 && c <= 0xc5 && at[1]))) {
            length -= is_accent(at) && length > 0;
            c = '?';
            at++;
        }
        out[length++] = (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
    }
    return length - (length > 1 && out[length - 1] == '.');
}

char *dictionary_lookalikes(const struct dictionary *dictionary)
{
    uint64_t count =
        dictionary_count(dictionary) < MOST_TEXTS ? dictionary_count(dictionary) : MOST_TEXTS;
    bool has_accents = false;
    for (uint64_t id = 0; id < count; id++)
        has_accents |= strchr(dictionary_text(dictionary, id), 0xcc) != NULL;
    struct dictionary *simplified = dictionary_new();
    const char **originals = alloc_zeroed(count + 1, sizeof *originals);
    char *note = NULL;
    for (uint64_t id = 0, twin; id < count && !note; id++) {
        const char *text = dictionary_text(dictionary, id);
        char simple[LONGEST_TEXT];
        struct error ignored;
        if (strlen(text) > LONGEST_TEXT ||
            dictionary_add(simplified, simple, simplify(text, has_accents, simple), &twin,
                           &ignored) < 0)
            continue;
        if (originals[twin])
            note = alloc_printf(
                "%s and %s look alike, but are different keys",
                field_label((struct field){originals[twin], strlen(originals[twin])}).s,
                field_label((struct field){text, strlen(text)}).s);
        originals[twin] = text;
    }
    free(originals);
    dictionary_free(simplified);
    return note;
}
