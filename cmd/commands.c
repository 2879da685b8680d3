#include "cmd/commands.h"

#include <string.h>

#include "base/alloc.h"

#define ADDRESS(name) &module_##name,
#define NAME(name) #name,
#define ROW(name, heading) {&command_##name, heading},
#define MODULE_COUNT (COUNT_OF(measuring_command_names) - 1)

const struct module *const modules[] = {EACH_MODULE(ADDRESS) & module_bench, NULL};
const char *const measuring_command_names[] = {EACH_MODULE(NAME) NULL};

static const struct {
    const struct command *command;
    const char *heading;
} others[] = {EACH_OTHER_COMMAND(ROW){0}};

const struct command *command_at(size_t index)
{
    return index < MODULE_COUNT ? modules[index]->command : others[index - MODULE_COUNT].command;
}

const char *command_heading(size_t index)
{
    if (index >= MODULE_COUNT)
        return others[index - MODULE_COUNT].heading;
    return modules[index]->group ? modules[index]->group : "Measure";
}

const struct command *command_named(const char *name)
{
    if (!strcmp(name, "bukko")) /* PerfMonger's old name for it */
        name = "fingerprint";
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (!strcmp(command->name, name))
            break;
    return command;
}

const struct command *older_program_named(const char *name)
{
    for (const struct module *const *module = modules; *module; module++)
        if ((*module)->older_program && !strcmp((*module)->older_program->name, name))
            return (*module)->older_program;
    return NULL;
}
