#include "report/html/run_labels.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "result/string_table.h"

#define MOST_COLUMNS 12
#define SHORT_HASH 7

/* Ways to shorten a tag, in the order in which they are tried. */
enum shortening {
    KEEP_START_OF_HASH,
    KEEP_START,
    KEEP_END,
    KEEP_FROM_DIFFERENCE,
    KEEP_NOTHING, /* the run's number stands for it */
};

static const char *tag_of(const struct run *run, const char *key)
{
    return key ? fields_text(run->document->tags, key, NULL) : NULL;
}

static bool tag_varies(const struct collection *collection, const char *key)
{
    const char *seen = NULL;
    for (size_t i = 0; i < collection->history_run_count; i++) {
        const char *tag = tag_of(collection->history_runs[i], key);
        if (tag && seen && strcmp(tag, seen) != 0)
            return true;
        seen = tag ? tag : seen;
    }
    return false;
}

/* NULL if no tag tells the runs apart. */
static const char *labelling_key(const struct collection *collection)
{
    if (tag_varies(collection, "commit"))
        return "commit";
    const char *key;
    json_t *value;
    json_object_foreach (
        collection->history_runs[collection->history_run_count - 1]->document->tags, key, value) {
        if (strcmp(key, "price") != 0 && tag_varies(collection, key))
            return key;
    }
    return NULL;
}

static bool is_continuation_byte(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* The bytes of the whole characters with which all the tags begin. */
static size_t common_start(const struct collection *collection, const char *key)
{
    const char *first = NULL;
    size_t length = SIZE_MAX;
    for (size_t i = 0; i < collection->history_run_count; i++) {
        const char *tag = tag_of(collection->history_runs[i], key);
        first = first ? first : tag;
        size_t same = 0;
        while (tag && tag[same] && tag[same] == first[same])
            same++;
        while (tag && same > 0 && is_continuation_byte(tag[same]))
            same--;
        length = tag && same < length ? same : length;
    }
    return length;
}

/* At most MOST_COLUMNS wide with its dots, and cut between characters. */
static struct label start_of(const char *dots, const char *text)
{
    size_t room = MOST_COLUMNS - text_width(dots), width;
    size_t length = text_fitting(text, text_width(text) > room ? room - 1 : room, &width);
    while (length > sizeof(struct label) - sizeof "……" || is_continuation_byte(text[length]))
        length--;
    return label_printf("%s%.*s%s", dots, (int)length, text, text[length] ? "…" : "");
}

static struct label shorten(const char *tag, enum shortening how, size_t common)
{
    size_t hex = strspn(tag, "0123456789abcdef"), width = text_width(tag), skipped;
    if (how == KEEP_START_OF_HASH && !tag[hex] && hex >= MOST_COLUMNS)
        return label_printf("%.*s", SHORT_HASH, tag);
    if (width <= MOST_COLUMNS || how <= KEEP_START)
        return start_of("", tag);
    if (how == KEEP_END)
        return start_of("…", tag + text_fitting(tag, width - MOST_COLUMNS + 2, &skipped));
    return start_of(common ? "…" : "", tag + common);
}

/* Fills in the labels of the runs that have the tag. Did different tags all stay different? */
static bool label_by_tag(const struct collection *collection, const char *key, enum shortening how,
                         struct label *labels)
{
    struct string_table tags = {0}, shortened = {0};
    size_t common = common_start(collection, key);
    for (size_t i = 0; i < collection->history_run_count; i++) {
        const char *tag = tag_of(collection->history_runs[i], key);
        if (!tag)
            continue;
        labels[i] =
            how == KEEP_NOTHING ? label_printf("run %zu", i + 1) : shorten(tag, how, common);
        string_table_add(&tags, tag);
        string_table_add(&shortened, labels[i].s);
    }
    bool distinct = shortened.count >= tags.count;
    string_table_free(&tags);
    string_table_free(&shortened);
    return distinct;
}

/* The run's day, or its time if the whole history is within one day or ten minutes. */
static struct label label_by_time(const struct collection *collection, size_t index)
{
    const char *first = collection->history_runs[0]->document->started;
    const char *last =
        collection->history_runs[collection->history_run_count - 1]->document->started;
    const char *started = collection->history_runs[index]->document->started;
    if (strspn(started, "0123456789-T:") < sizeof "2026-12-25T05:00:00" - 1 || !strcmp(first, last))
        return label_printf("run %zu", index + 1);
    if (strncmp(first, last, 10) != 0)
        return strncmp(first, last, 4) != 0 ? label_printf("%.10s", started)
                                            : label_printf("%.5s", started + 5);
    return label_printf("%.*s", strncmp(first, last, 15) == 0 ? 8 : 5, started + 11);
}

struct label *run_labels(const struct collection *collection)
{
    struct label *labels = alloc_zeroed(collection->history_run_count, sizeof *labels);
    for (size_t i = 0; i < collection->history_run_count; i++)
        labels[i] = label_by_time(collection, i);
    const char *key = labelling_key(collection);
    for (enum shortening how = KEEP_START_OF_HASH; how <= KEEP_NOTHING; how++)
        if (label_by_tag(collection, key, how, labels))
            break;
    return labels;
}
