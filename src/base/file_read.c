/* Reads whole files, and single values from the kernel's. */
#include "base/file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/input.h"

/* Takes the rest of the input out of its window, with a NUL after it. */
static int take_whole(struct input *input, const char *name, size_t limit, bool as_text,
                      char **data, size_t *size, struct error *err)
{
    struct input_window *window = &input->window;
    struct stat status;
    bool fits = fstat(input->fd, &status) < 0 || (uint64_t)status.st_size <= limit;
    if (fits && ((as_text && (input_need(input, INPUT_SAMPLE_BYTES, err) < 0 ||
                              input_start_text(input, err) < 0)) ||
                 input_need(input, limit + 1, err) < 0))
        return error_prefix(err, "%s", name);
    if (!fits || window->size > limit)
        return error_set(err, ERR_INPUT, "%s is larger than the limit of %s; is it the right file?",
                         name, format_size((double)limit).s);
    memmove(window->memory, window->data, window->size);
    *data = alloc_resize(window->memory, window->size + 1, 1);
    (*data)[window->size] = '\0';
    if (size)
        *size = window->size;
    window->memory = NULL;
    return 0;
}

int file_read_fd(int fd, const char *name, size_t limit, char **data, size_t *size,
                 struct error *err)
{
    struct input input = {fd, .never_gzip = true};
    int status = take_whole(&input, name, limit, false, data, size, err);
    free(input.window.memory);
    return status;
}

int file_read(const char *path, size_t limit, char **data, size_t *size, struct error *err)
{
    struct input input;
    if (input_open(&input, path, err) < 0)
        return -1;
    int status = file_read_fd(input.fd, input_name(path), limit, data, size, err);
    input_close(&input);
    return status;
}

int file_read_text(const char *path, size_t limit, char **text, struct error *err)
{
    struct input input;
    char *data;
    size_t size;
    if (input_open(&input, path, err) < 0)
        return -1;
    int status = take_whole(&input, input_name(path), limit, true, &data, &size, err);
    input_close(&input);
    if (status < 0)
        return -1;
    if (strlen(data) != size) {
        free(data);
        return error_set(err, ERR_INPUT, "%s is not text: it holds a NUL byte", path);
    }
    char *out = data;
    for (const char *in = data; *in; in++)
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    *out = '\0';
    *text = data;
    return 0;
}

__attribute__((format(printf, 1, 0))) static FILE *open_formatted(const char *format, va_list args)
{
    char path[PATH_MAX];
    if ((size_t)vsnprintf(path, sizeof path, format, args) >= sizeof path)
        return NULL;
    return fopen(path, "re");
}

/* Gives the rest of the first line that starts with `key`, and closes the file. */
static bool find_line(FILE *file, const char *key, char *line, size_t size)
{
    if (!file)
        return false;
    size_t length = strlen(key);
    bool found = false;
    while (!found && fgets(line, (int)size, file))
        found = !length ||
                (!strncmp(line, key, length) && line[length] && strchr(": \t", line[length]));
    fclose(file);
    if (found) {
        line[strcspn(line, "\n")] = '\0';
        memmove(line, line + length, strlen(line + length) + 1);
    }
    return found;
}

static bool find_u64(FILE *file, const char *key, uint64_t *value)
{
    char line[512];
    if (!find_line(file, key, line, sizeof line))
        return false;
    const char *digits = line + strspn(line, ": \t");
    if (*digits < '0' || *digits > '9')
        return false;
    *value = strtoull(digits, NULL, 10);
    return true;
}

bool file_line(char *line, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    bool found = find_line(open_formatted(format, args), "", line, size);
    va_end(args);
    return found;
}

bool file_u64(uint64_t *value, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    bool found = find_u64(open_formatted(format, args), "", value);
    va_end(args);
    return found;
}

bool file_keyed_u64(uint64_t *value, const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    bool found = find_u64(open_formatted(format, args), key, value);
    va_end(args);
    return found;
}
