#include "probes/io/fio_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/input.h"
#include "base/text.h"

#define MOST_BYTES MIB
#define MOST_LINE_BYTES 8192
#define MOST_SOURCES 256
#define MOST_LINES 100000
#define DEEPEST_INCLUDE 8

struct reader {
    struct fio_file *file;
    struct fio_lines *lines;
    size_t lines_read;
};

void *fio_keep(struct fio_file *file, void *memory)
{
    APPEND(file->owned, file->owned_count, memory);
    return memory;
}

/* A line of a global section is looked at again for each job below it, but is remarked on once. */
static void remark(struct fio_file *file, const struct fio_line *line, bool refuses, char *what)
{
    char *whole = alloc_printf("%s, line %u: %s", line->source, line->number, what);
    char *text = text_printable(whole);
    free(whole);
    free(what);
    if (!file->remarked)
        file->remarked = json_object();
    if (json_object_get(file->remarked, text)) {
        free(text);
        return;
    }
    json_object_set_new_nocheck(file->remarked, text, json_true());
    APPEND(file->remarks, file->remark_count, (struct fio_remark){refuses, fio_keep(file, text)});
    file->refusal_count += refuses;
}

void fio_refuse(struct fio_file *file, const struct fio_line *line, const char *format, ...)
{
    remark(file, line, true, ALLOC_FORMATTED(format));
}

void fio_note(struct fio_file *file, const struct fio_line *line, const char *format, ...)
{
    remark(file, line, false, ALLOC_FORMATTED(format));
}

/* The caller frees the result, which may be longer than a line may be, but not by much. */
static char *fill_in_variables(struct fio_file *file, struct fio_line *line, const char *rest)
{
    char *filled = alloc_string("");
    for (const char *start; (start = strstr(rest, "${")) && strlen(filled) <= MOST_LINE_BYTES;) {
        const char *end = strchr(start, '}');
        if (!end) {
            fio_refuse(file, line, "%s: a variable's ${ has no }", line->name);
            break;
        }
        char *name = alloc_printf("%.*s", (int)(end - start - 2), start + 2);
        const char *value = getenv(name);
        line->has_unset_variable |= !value;
        if (!value)
            fio_note(file, line, "the variable %s is not set, so it stands for nothing", name);
        alloc_append(&filled, "", "%.*s%s", (int)(start - rest), rest, value ? value : "");
        free(name);
        rest = end + 1;
    }
    alloc_append(&filled, "", "%s", rest);
    return filled;
}

/* Arithmetic on a keyword needs no parentheses in a job file, so it gets them here. */
static void fill_in_keywords(char **value)
{
    long page = sysconf(_SC_PAGESIZE);
    const struct {
        const char *word;
        long number;
    } keywords[] = {{"$pagesize", page},
                    {"$mb_memory", sysconf(_SC_PHYS_PAGES) * page / (long)MIB},
                    {"$ncpus", sysconf(_SC_NPROCESSORS_ONLN)}};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        for (char *at; (at = strstr(*value, keywords[i].word)); found = true) {
            char *filled = alloc_printf("%.*s%ld%s", (int)(at - *value), *value, keywords[i].number,
                                        at + strlen(keywords[i].word));
            free(*value);
            *value = filled;
        }
    if (found && strpbrk(*value, "+-*/") && !(*value)[strspn(*value, "0123456789+-*/%^() ")]) {
        char *enclosed = alloc_printf("(%s)", *value);
        free(*value);
        *value = enclosed;
    }
}

static void read_option(struct reader *reader, struct fio_line line, char *text)
{
    char *value = text;
    line.name = text_trim(strsep(&value, "="));
    if (reader->lines->count == 0) {
        fio_refuse(reader->file, &line, "%.40s stands before any section; put [global] above it",
                   line.name);
        return;
    }
    if (value) {
        value = fill_in_variables(reader->file, &line, text_trim(value));
        if (strlen(value) > MOST_LINE_BYTES) {
            fio_refuse(reader->file, &line, "%s: its variables make it longer than %d bytes",
                       line.name, MOST_LINE_BYTES);
            free(value);
            return;
        }
        if (strchr(value, '$'))
            fill_in_keywords(&value);
        line.value = fio_keep(reader->file, value);
    }
    APPEND(reader->lines->items, reader->lines->count, line);
}

static void read_section(struct reader *reader, struct fio_line line, char *text, unsigned depth)
{
    if (depth > 0) {
        fio_refuse(reader->file, &line, "an included file may hold only options, not %.40s", text);
        return;
    }
    char *end = text + strlen(text) - 1;
    bool is_closed = *end == ']';
    if (is_closed)
        *end = '\0';
    line.is_section = true;
    line.name = text_trim(text + 1);
    if (!is_closed || !*line.name)
        fio_refuse(reader->file, &line, "a section begins with a name in brackets, such as [log]");
    APPEND(reader->lines->items, reader->lines->count, line);
}

static void read_text(struct reader *reader, const char *source, char *text, unsigned depth);

static int read_source(struct reader *reader, const char *path, unsigned depth, struct error *err)
{
    struct fio_file *file = reader->file;
    char *text;
    if (file_read_text(path, MOST_BYTES, &text, err) < 0)
        return -1;
    APPEND(file->sources, file->source_count, path);
    read_text(reader, input_name(path), fio_keep(file, text), depth);
    return 0;
}

/* Like fio, it looks in the current directory first, and then beside the file that includes it. */
static void read_include(struct reader *reader, const struct fio_line *line, const char *path,
                         unsigned depth)
{
    struct fio_file *file = reader->file;
    struct stat status;
    struct error err;
    if (file->source_count == 0) {
        fio_refuse(file, line, "include: this text is no file, so it may include none");
        return;
    }
    if (path[0] != '/' && access(path, F_OK) < 0)
        path = fio_keep(file, alloc_printf("%.*s%s", (int)(basename(line->source) - line->source),
                                           line->source, path));
    if (depth == DEEPEST_INCLUDE || file->source_count == MOST_SOURCES)
        fio_refuse(file, line, "include: more than %d levels or %d files; does one include itself?",
                   DEEPEST_INCLUDE, MOST_SOURCES);
    else if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        fio_refuse(file, line, "include: %s is not a regular file", path);
    else if (read_source(reader, path, depth + 1, &err) < 0)
        fio_refuse(file, line, "include: %s", err.message);
}

static void read_text(struct reader *reader, const char *source, char *text, unsigned depth)
{
    struct fio_line line = {.source = source};
    for (char *at; reader->lines_read <= MOST_LINES && (at = strsep(&text, "\n"));) {
        line.number++;
        at[strcspn(at, ";#")] = '\0';
        at = text_trim(at);
        if (!*at)
            continue;
        if (++reader->lines_read > MOST_LINES)
            fio_refuse(reader->file, &line, "there are more than %d lines", MOST_LINES);
        else if (strlen(at) > MOST_LINE_BYTES)
            fio_refuse(reader->file, &line, "the line is longer than %d bytes", MOST_LINE_BYTES);
        else if (*at == '[')
            read_section(reader, line, at, depth);
        else if (text_starts_with(at, "include ") || text_starts_with(at, "include\t"))
            read_include(reader, &line, text_trim(at + strlen("include")), depth);
        else
            read_option(reader, line, at);
    }
}

int fio_read_lines(struct fio_file *file, const char *path, const char *text,
                   struct fio_lines *lines, struct error *err)
{
    struct reader reader = {file, lines};
    if (path)
        return read_source(&reader, path, 0, err);
    read_text(&reader, "the job file", fio_keep(file, alloc_string(text)), 0);
    return 0;
}
