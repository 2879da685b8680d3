/* fio's job files. Nothing runs, and no file is opened. What is accepted must print as a job file
 * that is accepted too, and that then prints the same again. */
#include "input.h"

#include "probes/io/view_fio_file.h"

/* NULL if the text is refused, or has a name that cannot be spelled. */
static char *as_understood(const char *text)
{
    struct fio_file file;
    struct error err;
    char *printed = NULL;
    size_t size;
    FILE *out = open_memstream(&printed, &size);
    bool ok = fio_file_parse(text, &file, &err) == 0 && fio_file_print(out, &file, &err) == 0;
    fclose(out);
    fio_file_free(&file);
    if (ok)
        return printed;
    free(printed);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size), *first = as_understood(text);
    char *second = first ? as_understood(first) : NULL;
    if (first && (!second || strcmp(first, second) != 0))
        abort();
    free(second);
    free(first);
    free(text);
    return 0;
}
