/* Writes an answer as CSV, where NULL is an empty field and the empty text is "". */
#include "probes/groupby/command_dump.h"

#include <string.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "report/escape.h"

static void write_line(struct dump *dump, FILE *out, const struct ranked_field *fields,
                       unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (fields[i].is_number)
            fputs(fields[i].text, out);
        else if (fields[i].length > 0)
            dump->marked += escape_csv_key(out, fields[i].text, fields[i].length, dump->verbatim);
        else if (fields[i].text)
            fputs("\"\"", out);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
}

int dump_groups(void *context, const struct ranking *ranking, struct error *err)
{
    struct dump *dump = context;
    struct atomic_file file;
    struct ranked_group group;
    if (atomic_file_open(&file, dump->path, err) < 0)
        return -1;
    for (unsigned i = 0; i < ranking->field_count; i++)
        group.fields[i] = (struct ranked_field){ranking->names[i], strlen(ranking->names[i])};
    write_line(dump, file.stream, group.fields, ranking->field_count);
    for (uint64_t rank = 0; rank < ranking->count && !interrupted() && !ferror(file.stream);
         rank++) {
        ranking_group(ranking, rank, &group);
        write_line(dump, file.stream, group.fields, ranking->field_count);
    }
    if (!interrupted())
        return atomic_file_commit(&file, err);
    atomic_file_abandon(&file);
    return 0;
}
