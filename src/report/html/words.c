/* Names, facts and times as a page spells them. */
#include "report/html/page.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

struct label words_for(const char *name)
{
    /* An entry that starts with an underscore replaces that ending; any other, the whole name. */
    static const char *const spellings[][2] = {
        {"bytes_per_s", "throughput"},
        {"iops", "IOPS"},
        {"ipc", "IPC"},
        {"cpu", "CPU"},
        {"io", "I/O"},
        {"tsc_ghz", "time-stamp counter"},
        {"_bytes_per_s", " throughput"},
        {"_per_s", " a second"},
        {"_iops", " IOPS"},
        {"_percent", ""},
        {"_ghz", " clock"},
        {"_bytes", ""},
        {"_ns", ""},
        {"_s", ""},
    };
    size_t kept = strlen(name);
    const char *ending = "";
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *from = spellings[i][0];
        if (from[0] == '_' ? text_ends_with(name, from) : strcmp(name, from) == 0) {
            kept -= strlen(from);
            ending = spellings[i][1];
            break;
        }
    }
    struct label words = label_printf("%.*s%s", (int)kept, name, ending);
    for (char *c = words.s; (c = strchr(c, '_'));)
        *c = ' ';
    return words;
}

char *join_labels(const char *a, const char *b)
{
    return alloc_printf("%s%s%s", a, *a && *b ? " · " : "", b);
}

struct label metric_label(const struct result *result, const char *name)
{
    const struct metric_description *metric = module_metric(module_named(result->probe), name);
    if (!metric)
        return words_for(name);
    int prefix = (int)(strlen(name) - strlen(metric->name)); /* "read_" becomes "read " */
    return label_printf("%.*s%s%s", prefix ? prefix - 1 : 0, name, prefix ? " " : "",
                        metric->label);
}

struct label capitalised(struct label words)
{
    words.s[0] = (char)toupper((unsigned char)words.s[0]);
    return words;
}

char *fields_in_words(const json_t *fields)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return alloc_printf("%s", "");
    const char *key, *separator = "";
    json_t *value;
    json_object_foreach ((json_t *)fields, key, value) {
        fprintf(out, "%s%s=", separator, key);
        if (json_is_string(value))
            fputs(json_string_value(value), out);
        else
            json_dumpf(value, out, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(6));
        separator = " · ";
    }
    fclose(out);
    return text;
}

struct label time_in_words(const char *stamp)
{
    if (strlen(stamp) == sizeof "2026-12-25T05:00:00Z" - 1 && text_ends_with(stamp, "Z"))
        return label_printf("%.10s %.5s UTC", stamp, stamp + 11);
    return label_printf("%s", stamp);
}
