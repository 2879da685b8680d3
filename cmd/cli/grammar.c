/* Reads argp tables for the shells' completion. */
#include "cmd/cli/grammar.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "counters/counters.h"
#include "counters/family.h"
#include "machine/region.h"
#include "report/report.h"

#define WORD "abcdefghijklmnopqrstuvwxyz0123456789_-"

static const struct {
    const char *word;
    enum value_kind kind;
} kinds[] = {
    {"COMMAND", VALUE_COMMAND}, {"CMD", VALUE_COMMAND}, {"FILE", VALUE_FILE},
    {"PATH", VALUE_FILE},       {"TARGET", VALUE_FILE}, {"LOG", VALUE_FILE},
    {"RECORDING", VALUE_FILE},  {"SUITE", VALUE_FILE},  {"BASE", VALUE_FILE},
    {"DUMP", VALUE_FILE},       {"DIR", VALUE_FOLDER},  {"FOLDER", VALUE_FOLDER},
};

static const char *family_name(size_t index)
{
    return family_at(index) ? family_at(index)->name : NULL;
}

/* For the options that several commands share, by their own name or by their value's. */
static const struct option_choices shared_choices[] = {
    {"format", format_names},
    {"counters", counter_policy_names},
    {"pages", pages_names},
    {"delimiter", (const char *const[]){"tab", "none", NULL}},
    {"FAMILY", .name_at = family_name},
    {0},
};

static void add_choices(struct option_value *value, const struct option_choices *row,
                        const char *option)
{
    while (row && row->option && strcmp(row->option, option) != 0)
        row++;
    if (!row || !row->option || value->kind == VALUE_CHOICE)
        return;
    const char *name;
    for (size_t i = 0; (name = row->names ? row->names[i] : row->name_at(i)); i++) {
        size_t used = strlen(value->choices);
        snprintf(value->choices + used, sizeof value->choices - used, "%s%s", i ? " " : "", name);
    }
    value->kind = VALUE_CHOICE;
}

static struct option_value value_of(const char *name)
{
    if (!name)
        return (struct option_value){VALUE_NONE};
    struct option_value value = {VALUE_FREE};
    if (strchr(name, '|') && !name[strspn(name, WORD "|")]) {
        snprintf(value.choices, sizeof value.choices, "%s", name);
        for (char *bar = value.choices; (bar = strchr(bar, '|'));)
            *bar = ' ';
        value.kind = VALUE_CHOICE;
        return value;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(name, kinds[i].word))
            return (struct option_value){kinds[i].kind};
    return value;
}

static void add_options(struct grammar *grammar, const struct argp *argp)
{
    const struct argp_option *real = NULL; /* the row that an alias stands for */
    for (const struct argp_option *row = argp->options;
         row && (row->name || row->key || row->doc || row->group); row++) {
        if (!real || !(row->flags & OPTION_ALIAS))
            real = row;
        bool has_letter = row->key > 0 && row->key < 0x80 && isalnum(row->key);
        if ((row->flags | real->flags) & (OPTION_HIDDEN | OPTION_DOC) || !(row->name || has_letter))
            continue;
        APPEND(grammar->options, grammar->option_count,
               (struct grammar_option){row->name, has_letter ? (char)row->key : '\0',
                                       real->doc ? real->doc : "", real->arg, value_of(real->arg),
                                       real->flags & OPTION_ARG_OPTIONAL});
    }
    for (const struct argp_child *child = argp->children; child && child->argp; child++)
        add_options(grammar, child->argp);
}

struct grammar grammar_of(const struct command *command)
{
    struct grammar grammar = {0};
    add_options(&grammar, command->argp);
    for (size_t i = 0; i < grammar.option_count; i++) {
        struct grammar_option *option = &grammar.options[i];
        if (option->name && option->value_name) {
            add_choices(&option->value, command->choices, option->name);
            add_choices(&option->value, shared_choices, option->name);
            add_choices(&option->value, shared_choices, option->value_name);
        }
    }
    APPEND(grammar.options, grammar.option_count,
           (struct grammar_option){"help", 'h', "Show this help"});
    /* The first line of the usage is the usual one. */
    const char *usage = command->argp->args_doc;
    char line[128];
    if (usage) {
        snprintf(line, sizeof line, "%.*s", (int)strcspn(usage, "\n"), usage);
        grammar.operands = value_of(line);
    }
    return grammar;
}
