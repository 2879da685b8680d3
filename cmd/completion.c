/* mb completion: the script that teaches a shell mb's commands and options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/grammar.h"

static void bash_action(const struct option_value *value)
{
    static const char *const kinds[] = {
        [VALUE_NONE] = "none", [VALUE_FREE] = "none",     [VALUE_CHOICE] = "words",
        [VALUE_FILE] = "file", [VALUE_FOLDER] = "folder", [VALUE_COMMAND] = "command",
    };
    printf("kind=%s words='%s'", kinds[value->kind], value->choices);
}

static void bash_command(const struct command *command)
{
    struct grammar grammar = grammar_of(command);
    printf("    %s)\n        options='", command->name);
    for (size_t i = 0; i < grammar.option_count; i++)
        if (grammar.options[i].name)
            printf("%s--%s", i ? " " : "", grammar.options[i].name);
    printf("'\n        ");
    bash_action(&grammar.operands);
    printf("\n        case $previous in\n");
    for (size_t i = 0; i < grammar.option_count; i++) {
        const struct grammar_option *option = &grammar.options[i];
        if (option->value.kind == VALUE_NONE || option->value_is_optional)
            continue;
        printf("        ");
        if (option->letter)
            printf("-%c%s", option->letter, option->name ? " | " : "");
        printf("%s%s) options= ", option->name ? "--" : "", option->name ? option->name : "");
        bash_action(&option->value);
        printf(" ;;\n");
    }
    printf("        esac\n        ;;\n");
    free(grammar.options);
}

static const char bash_start[] =
    "# Completion of mb for bash, written by: mb completion bash\n"
    "_mb() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command=${COMP_WORDS[1]} options= kind=none words= i\n"
    "    COMPREPLY=()\n"
    "    # bash splits --format=json into three words.\n"
    "    if [[ $current == = ]]; then\n"
    "        current=\n"
    "    elif [[ $previous == = ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        command=help\n"
    "    fi\n"
    "    case $command in\n";

static const char bash_end[] =
    "    esac\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
    "        options=\n"
    "        [[ $kind == command ]] && ((i + 1 == COMP_CWORD)) || kind=file\n"
    "        break\n"
    "    done\n"
    "    if [[ $options && ($current == -* || $kind == none) ]]; then\n"
    "        kind=words words=$options\n"
    "    fi\n"
    "    case $kind in\n"
    "    words) mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\") ;;\n"
    "    folder) compopt -o dirnames ;;\n"
    "    file) compopt -o default ;;\n"
    "    command)\n"
    "        compopt -o default\n"
    "        [[ $current == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
    "        ;;\n"
    "    esac\n"
    "}\n"
    "complete -F _mb mb\n";

static void print_bash(void)
{
    const struct command *command;
    fputs(bash_start, stdout);
    printf("    help)\n        options='--help --version' kind=words words='help");
    for (size_t i = 0; (command = command_at(i)); i++)
        printf(" %s", command->name);
    printf("'\n        ;;\n");
    for (size_t i = 0; (command = command_at(i)); i++)
        bash_command(command);
    fputs(bash_end, stdout);
}

/* For inside single quotes, and inside a specification of _arguments. */
static void zsh_text(const char *text)
{
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text == '\n' ? ' ' : *text);
}

static void zsh_action(const struct option_value *value)
{
    static const char *const actions[] = {
        [VALUE_NONE] = " ",      [VALUE_FREE] = " ",           [VALUE_CHOICE] = "",
        [VALUE_FILE] = "_files", [VALUE_FOLDER] = "_files -/", [VALUE_COMMAND] = "_cmdstring",
    };
    if (value->kind == VALUE_CHOICE)
        printf("(%s)", value->choices);
    fputs(actions[value->kind], stdout);
}

/* `joiner` tells _arguments how a value may follow this spelling. */
static void zsh_option(const struct grammar_option *option, const char *dashes, const char *name,
                       const char *joiner)
{
    printf(" \\\n            '*%s%s%s[", dashes, name, option->value_name ? joiner : "");
    zsh_text(option->help);
    putchar(']');
    if (option->value_name) {
        fputs(option->value_is_optional ? "::" : ":", stdout);
        zsh_text(option->value_name);
        putchar(':');
        zsh_action(&option->value);
    }
    putchar('\'');
}

static void zsh_command(const struct command *command)
{
    struct grammar grammar = grammar_of(command);
    printf("    %s)\n        _arguments -s -S", command->name);
    for (size_t i = 0; i < grammar.option_count; i++) {
        const struct grammar_option *option = &grammar.options[i];
        bool optional = option->value_is_optional;
        if (option->letter)
            zsh_option(option, "-", (char[]){option->letter, '\0'}, optional ? "-" : "+");
        if (option->name)
            zsh_option(option, "--", option->name, optional ? "=-" : "=");
    }
    if (grammar.operands.kind == VALUE_COMMAND) {
        printf(" \\\n            '*:::command:_normal'");
    } else if (grammar.operands.kind != VALUE_NONE) {
        printf(" \\\n            '*:argument:");
        zsh_action(&grammar.operands);
        putchar('\'');
    }
    printf("\n        ;;\n");
    free(grammar.options);
}

static void print_zsh(void)
{
    const struct command *command;
    printf("#compdef mb\n"
           "# Completion of mb for zsh, written by: mb completion zsh\n"
           "_mb() {\n"
           "    local -a mb_commands=(\n");
    for (size_t i = 0; (command = command_at(i)); i++) {
        printf("        '%s:", command->name);
        zsh_text(command->summary);
        printf("'\n");
    }
    printf("    )\n"
           "    if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then\n"
           "        compadd -- --help --version\n"
           "        return\n"
           "    elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
           "        _describe command mb_commands\n"
           "        return\n"
           "    fi\n"
           "    shift words\n"
           "    ((CURRENT--))\n"
           "    case $words[1] in\n");
    for (size_t i = 0; (command = command_at(i)); i++)
        zsh_command(command);
    printf("    esac\n"
           "}\n"
           "# Loaded from fpath, this file is the body of _mb; otherwise it was sourced.\n"
           "if [[ $funcstack[1] == _mb ]]; then _mb \"$@\"; else compdef _mb mb; fi\n");
}

static const char *const shells[] = {"bash", "zsh", NULL};
static void (*const printers[])(void) = {print_bash, print_zsh};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    int *shell = state->input;
    if (key != ARGP_KEY_ARG || *shell >= 0)
        return ARGP_ERR_UNKNOWN;
    *shell = cli_choice("the shell", arg, shells);
    return 0;
}

static const struct argp completion_argp = {
    NULL, parse_option, "bash|zsh",
    "Print the script that completes mb's commands and options in a shell.\v"
    "To try it now:  source <(mb completion bash)"};

static int run_completion(int argc, char **argv)
{
    int shell = -1;
    cli_parse(&command_completion, 0, argc, argv, &shell);
    if (shell < 0)
        cli_refuse("name the shell: bash or zsh");
    printers[shell]();
    return 0;
}

const struct command command_completion = {"completion", "print the completion for bash or zsh",
                                           &completion_argp, run_completion};
