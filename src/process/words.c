/* The quoting rules of the POSIX shell, without its expansions: wordexp would also read variables
 * and match file names, and a suite should mean the same on every machine. */
#include "process/words.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define NO_BREAK_SPACE "\xc2\xa0"

void words_add(struct words *words, const char *word)
{
    if (words->count == 0)
        words->items = alloc_grow(words->items, 0, sizeof *words->items);
    words->items[words->count++] = alloc_string(word);
    words->items = alloc_grow(words->items, words->count, sizeof *words->items);
    words->items[words->count] = NULL;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

/* Lines pasted from a web page come with no-break spaces. */
static size_t blank_length(const char *at)
{
    if (*at == ' ' || *at == '\t' || *at == '\f')
        return 1;
    return text_starts_with(at, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE) : 0;
}

/* A backslash and the end of its line, with any blanks that an editor left between them. */
static size_t joint_length(const char *at)
{
    if (*at != '\\')
        return 0;
    size_t end = 1 + strspn(at + 1, " \t");
    return at[end] == '\n' ? end + 1 : at[end] == '\0' ? end : 0;
}

static bool ends_line(const char *at)
{
    return *at == '\n' || *at == '\0';
}

struct word {
    char *bytes;
    size_t size;
};

static int read_quoted(const char **text, struct word *word, struct error *err)
{
    const char *at = *text;
    char quote = *at++;
    while (*at != quote) {
        if (ends_line(at))
            return error_set(err, ERR_INPUT, "the quote %c is never closed", quote);
        if (quote == '"' && text_starts_with(at, "\\\n")) {
            at += 2;
            continue;
        }
        if (quote == '"' && *at == '\\' && at[1] && strchr("\"\\$`", at[1]))
            at++;
        APPEND(word->bytes, word->size, *at++);
    }
    *text = at + 1;
    return 0;
}

static int refuse_shell_syntax(const char *what, size_t length, struct error *err)
{
    return error_set(err, ERR_INPUT,
                     "no shell reads this line, so %.*s would do nothing; quote it if it is meant "
                     "as text, or write stat -- sh -c '...'",
                     (int)length, what);
}

static int read_word(const char **text, struct word *word, struct error *err)
{
    const char *at = *text;
    /* Within a word these are plain, so that --expect latency_ns<120 needs no quotes. */
    size_t digits = strspn(at, "0123456789"), redirection = strspn(at + digits, "<>");
    if (redirection > 0 || text_starts_with(at, "~/"))
        return refuse_shell_syntax(at, redirection > 0 ? digits + redirection : 1, err);

    while (!ends_line(at) && !blank_length(at)) {
        if (strchr("|&;$`", *at))
            return refuse_shell_syntax(at, 1, err);
        if (joint_length(at)) {
            at += joint_length(at);
        } else if (*at == '\'' || *at == '"') {
            if (read_quoted(&at, word, err) < 0)
                return -1;
        } else {
            at += *at == '\\';
            APPEND(word->bytes, word->size, *at++);
        }
    }
    APPEND(word->bytes, word->size, '\0');
    *text = at;
    return 0;
}

int words_split_line(const char **text, struct words *words, struct error *err)
{
    const char *at = *text;
    int status = 0;
    while (status == 0 && !ends_line(at) && *at != '#') {
        size_t skipped = blank_length(at) + joint_length(at);
        at += skipped;
        if (skipped)
            continue;
        struct word word = {0};
        status = read_word(&at, &word, err);
        if (status == 0)
            words_add(words, word.bytes);
        free(word.bytes);
    }
    at += strcspn(at, "\n");
    *text = at + (*at == '\n');
    return status;
}
