/* Reads argp tables for the shells' completion. */
#include "cmd/cli/grammar.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "counters/family.h"
#include "probes/survey/survey.h"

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

/* Values whose choices are too many for the help, and are rows of a table. */
static const struct {
    const char *name;
    const char *(*choice_at)(size_t index); /* NULL past the last */
} tabled[] = {{"FAMILY", family_name}, {"STEPS", survey_step_name}};

static void add_choice(struct value *value, const char *word, size_t length)
{
    size_t used = strlen(value->choices);
    if (used + 1 + length < sizeof value->choices)
        sprintf(value->choices + used, "%s%.*s", used ? " " : "", (int)length, word);
    value->kind = VALUE_CHOICE;
}

/* The help up to a semicolon, without its asides: "zipf[:S] (default)" is "zipf". */
static void plain_clause(const char *help, char *clause, size_t size)
{
    size_t length = 0;
    for (int depth = 0; *help && (depth || *help != ';') && length + 1 < size; help++) {
        if (*help == '(' && length && clause[length - 1] == ' ')
            length--;
        depth += *help == '(' || *help == '[';
        if (depth == 0)
            clause[length++] = *help;
        depth -= depth && (*help == ')' || *help == ']');
    }
    clause[length] = '\0';
}

static const char *start_of_word(const char *text, const char *end)
{
    while (end > text && strchr(WORD, end[-1]))
        end--;
    return end;
}

static bool follows(const char *text, const char *at, const char *before)
{
    size_t length = strlen(before);
    return (size_t)(at - text) >= length && strncmp(at - length, before, length) == 0;
}

static void read_listed_choices(const char *help, struct value *value)
{
    char clause[sizeof value->choices];
    plain_clause(help, clause, sizeof clause);
    const char *last = start_of_word(clause, strchr(clause, '\0'));
    if (!*last || !follows(clause, last, " or "))
        return;
    const char *first = start_of_word(clause, last - strlen(" or "));
    while (follows(clause, first, ", "))
        first = start_of_word(clause, first - 2);
    /* In "a character, tab or none" the first is a description, not a word to type. */
    if (follows(clause, first, " a ") || follows(clause, first, " an "))
        first += strspn(first, WORD);

    for (size_t length; *(first += strspn(first, ", ")); first += length ? length : 1) {
        length = strspn(first, WORD);
        if (length && !text_starts_with(first, "or "))
            add_choice(value, first, length);
    }
}

static struct value value_of(const char *name, const char *help)
{
    if (!name)
        return (struct value){VALUE_NONE};
    struct value value = {VALUE_FREE};
    if (strchr(name, '|') && !name[strspn(name, WORD "|")]) {
        snprintf(value.choices, sizeof value.choices, "%s", name);
        for (char *bar = value.choices; (bar = strchr(bar, '|'));)
            *bar = ' ';
        value.kind = VALUE_CHOICE;
        return value;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(name, kinds[i].word))
            return (struct value){kinds[i].kind};
    for (size_t i = 0; i < COUNT_OF(tabled); i++) {
        const char *choice;
        for (size_t j = 0; strcmp(name, tabled[i].name) == 0 && (choice = tabled[i].choice_at(j));
             j++)
            add_choice(&value, choice, strlen(choice));
    }
    if (help && value.kind == VALUE_FREE)
        read_listed_choices(help, &value);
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
               (struct grammar_option){
                   row->name, has_letter ? (char)row->key : '\0', real->doc ? real->doc : "",
                   real->arg, value_of(real->arg, real->doc), real->flags & OPTION_ARG_OPTIONAL});
    }
    for (const struct argp_child *child = argp->children; child && child->argp; child++)
        add_options(grammar, child->argp);
}

struct grammar grammar_of(const struct command *command)
{
    struct grammar grammar = {0};
    add_options(&grammar, command->argp);
    APPEND(grammar.options, grammar.option_count,
           (struct grammar_option){"help", 'h', "Show this help"});
    /* The first line of the usage is the usual one. */
    const char *usage = command->argp->args_doc;
    char line[128];
    if (usage) {
        snprintf(line, sizeof line, "%.*s", (int)strcspn(usage, "\n"), usage);
        grammar.operands = value_of(line, NULL);
    }
    return grammar;
}
