/* argp, with -h, exit code 2, and a suggestion for a mistyped option. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cmd/cli/cli.h"

struct query {
    const char *name; /* a long option, or NULL */
    int letter;
    const char *long_name; /* of the option that was found, or of the one that it is an alias of */
    bool found, needs_value, takes_value;
    struct suggestion suggestion;
};

static void search(const struct argp *argp, struct query *query)
{
    const struct argp_option *real = NULL; /* an alias takes its value as the row above it does */
    for (const struct argp_option *o = argp->options;
         o && (o->name || o->key || o->doc || o->group); o++) {
        if (!real || !(o->flags & OPTION_ALIAS))
            real = o;
        if (query->found || real->flags & OPTION_DOC)
            continue;
        query->found =
            query->name ? o->name && !strcmp(o->name, query->name) : o->key == query->letter;
        query->long_name = real->name;
        query->takes_value = real->arg != NULL;
        query->needs_value = real->arg && !(real->flags & OPTION_ARG_OPTIONAL);
        if (query->name && o->name)
            suggestion_offer(&query->suggestion, o->name);
    }
    for (const struct argp_child *child = argp->children; child && child->argp; child++)
        search(child->argp, query);
}

/* Each returns whether the next word is the option's value. Abbreviations are refused, although
 * argp would take them: a script that used one would break when a later option shared it. */
static bool check_long(const struct argp *argp, const char *word)
{
    char name[64];
    int length = (int)strcspn(word, "=");
    snprintf(name, sizeof name, "%.*s", length - 2, word + 2);
    struct query query = {name, .suggestion.typed = name};
    search(argp, &query);
    if (!query.found && query.suggestion.best)
        cli_refuse("unknown option %.*s; did you mean --%s?", length, word, query.suggestion.best);
    if (!query.found)
        cli_refuse("unknown option %.*s; '%s --help' lists them", length, word, invocation.program);
    return query.needs_value && !word[length];
}

static bool check_short(const struct argp *argp, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        struct query query = {.letter = (unsigned char)*letter}, whole = {word + 1};
        whole.suggestion.typed = word + 1;
        search(argp, &query);
        if (query.found && query.takes_value)
            return query.needs_value && !letter[1];
        if (query.found)
            continue;
        search(argp, &whole);
        if (whole.found)
            cli_refuse("unknown option %s; did you mean -%s?", word, word);
        cli_refuse("unknown option -%c; '%s --help' lists them", *letter, invocation.program);
    }
    return false;
}

static void check_options(const struct argp *argp, bool in_order, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        const char *word = argv[i];
        if (word[0] == '-' && word[1])
            i += word[1] == '-' ? check_long(argp, word) : check_short(argp, word);
        else if (in_order)
            break;
    }
}

static bool is_output_option(const struct query *query, bool runs_a_command)
{
    static const char *const names[] = {"output", "json",     "format", "logfile",      "no-gzip",
                                        "dump",   "verbatim", "emit",   "aio-tracefile"};
    if (!query->found || !query->long_name)
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(query->long_name, names[i]) == 0)
            return true;
    /* For mb stat it is about the recording; for mb io it is a part of the workload. */
    return runs_a_command && strcmp(query->long_name, "overwrite") == 0;
}

/* Finds the option that a word ends with, and cuts it off the word if it is an output option, so
 * that -qo becomes -q. Returns whether it was. */
static bool cut_output_option(const struct argp *argp, bool runs_a_command, char *word,
                              bool *value_follows)
{
    char name[64], *at = word + 1;
    struct query query = {0};
    if (*at == '-') {
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at + 1, "="), at + 1);
        query = (struct query){name, .suggestion.typed = name};
        search(argp, &query);
        *value_follows = query.found && query.needs_value && !strchr(word, '=');
    } else {
        for (;; at++) {
            query = (struct query){.letter = (unsigned char)*at};
            search(argp, &query);
            if (!at[1] || (query.found && query.takes_value))
                break;
        }
        *value_follows = query.found && query.needs_value && !at[1];
    }
    bool is_output = is_output_option(&query, runs_a_command);
    if (is_output)
        *at = '\0';
    return is_output;
}

size_t cli_drop_output_options(const struct command *command, char **words, size_t count)
{
    bool runs_a_command = command->argp->args_doc && strstr(command->argp->args_doc, "COMMAND");
    bool among_options = true, is_value = false, was_cut = false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        char *word = words[i];
        bool dropped = is_value && was_cut;
        if (is_value) {
            is_value = false;
        } else if (strcmp(word, "--") == 0 || word[0] != '-' || !word[1]) {
            among_options &= !runs_a_command && strcmp(word, "--") != 0;
        } else if (among_options) {
            was_cut = cut_output_option(command->argp, runs_a_command, word, &is_value);
            dropped = was_cut && !word[1];
        }
        if (dropped)
            free(word);
        else
            words[kept++] = word;
    }
    return kept;
}

static error_t parse_help(int key, char *arg, struct argp_state *state)
{
    if (key == 'h') {
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        cli_exit(0);
    }
    /* This is the last parser, so no other one has taken the word. */
    if (key == ARGP_KEY_ARG)
        cli_refuse("unexpected word '%s'; '%s --help' shows the usage", arg, invocation.program);
    return ARGP_ERR_UNKNOWN;
}

static error_t pass_input(int key, char *arg, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->input;
    return ARGP_ERR_UNKNOWN;
}

/* Drops argp's note that short options take the same arguments as long ones. */
static char *filter_help(int key, const char *text, void *input)
{
    return key == ARGP_KEY_HELP_DUP_ARGS_NOTE ? NULL : (char *)text;
}

void cli_parse(const struct command *command, unsigned flags, int argc, char **argv, void *input)
{
    static const struct argp_option help_options[] = {{"help", 'h', 0, 0, "Show this help", -1},
                                                      {0}};
    static const struct argp help = {help_options, parse_help};
    const struct argp_child children[] = {{command->argp}, {&help}, {0}};
    const struct argp top = {
        .parser = pass_input, .children = children, .help_filter = filter_help};
    check_options(&top, flags & ARGP_IN_ORDER, argc, argv);
    char *name = argv[0];
    argv[0] = (char *)invocation.program;
    if (argp_parse(&top, argc, argv, flags | ARGP_NO_HELP | ARGP_NO_EXIT, NULL, input) != 0)
        cli_exit(ERR_INPUT);
    argv[0] = name;
}
