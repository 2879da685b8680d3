/* The options of commands that read a user's table. */
#include "cmd/cli/table.h"

#include <string.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"

enum {
    KEY_HEADER = CLI_FIRST_KEY - 0x10,
    KEY_NO_HEADER,
    KEY_DELIMITER,
    KEY_NO_QUOTES,
    KEY_SKIP_LINES,
};

static const struct argp_option options[] = {
    {"header", KEY_HEADER, 0, 0, "The first row names the columns"},
    {"no-header", KEY_NO_HEADER, 0, 0, "Every row is data"},
    {"delimiter", KEY_DELIMITER, "CHAR", 0, "What separates fields: a character, tab or none"},
    {"no-quotes", KEY_NO_QUOTES, 0, 0, "Treat quotes as ordinary characters"},
    {"skip-lines", KEY_SKIP_LINES, "N", 0, "The table starts after this many lines"},
    {0},
};

static char parse_delimiter(const char *text)
{
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    if (strcmp(text, "none") == 0)
        return DELIMITER_NONE;
    if (strlen(text) != 1 || strchr("\"\r\n", text[0]) || (unsigned char)text[0] > 127)
        cli_refuse("--delimiter takes one ASCII character other than a quote, or tab, or none");
    return text[0];
}

static void set_header(struct table_options *table, enum table_header header, const char *option)
{
    if (table->header != HEADER_GUESS && table->header != header)
        cli_refuse("--header and --no-header contradict each other; give one");
    table->header = header;
    table->given = option;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct table_options *table = state->input;
    switch (key) {
    case KEY_HEADER:
        set_header(table, HEADER_PRESENT, "--header");
        return 0;
    case KEY_NO_HEADER:
        set_header(table, HEADER_ABSENT, "--no-header");
        return 0;
    case KEY_DELIMITER:
        table->given = "--delimiter";
        table->delimiter = parse_delimiter(text);
        return 0;
    case KEY_NO_QUOTES:
        table->given = "--no-quotes";
        table->no_quotes = true;
        return 0;
    case KEY_SKIP_LINES:
        table->given = "--skip-lines";
        table->skip_lines = cli_count(table->given, text, 0, UINT64_MAX);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp table_argp = {options, parse_option};
const struct argp_child measure_table_children[] = {
    MEASURE_CHILD, {&table_argp, 0, "CSV layout, if it is not detected correctly:", 10}, {0}};
