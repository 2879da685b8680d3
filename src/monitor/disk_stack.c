/* The stacking of block devices, from sysfs. */
#include "monitor/procfs.h"

#include <dirent.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "result/fields.h"

/* sysfs spells the slash of cciss/c0d0 as an exclamation mark. */
static char *respelled(const char *name, char from, char to)
{
    char *copy = alloc_string(name);
    for (char *at = copy; (at = strchr(at, from)); at++)
        *at = to;
    return copy;
}

static void add_once(json_t *names, const char *sysfs_name)
{
    char *name = respelled(sysfs_name, '!', '/');
    json_t *text = json_text(name);
    free(name);
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (json_equal(json_array_get(names, i), text)) {
            json_decref(text);
            return;
        }
    }
    json_array_append_new(names, text);
}

static void add_disk_of_partition(json_t *names, const char *folder)
{
    char *marker = alloc_printf("%s/partition", folder), *above = alloc_printf("%s/..", folder);
    char *disk = access(marker, F_OK) == 0 ? realpath(above, NULL) : NULL;
    if (disk)
        add_once(names, strrchr(disk, '/') + 1);
    free(disk);
    free(above);
    free(marker);
}

static void add_members(json_t *names, const char *folder)
{
    char *path = alloc_printf("%s/slaves", folder);
    DIR *members = opendir(path);
    free(path);
    if (!members)
        return;
    for (struct dirent *entry; (entry = readdir(members));)
        if (entry->d_name[0] != '.')
            add_once(names, entry->d_name);
    closedir(members);
}

/* With native multipath, nvme0c1n2 is one path to nvme0n2, and only the name says so. */
static void add_namespace_of_path(json_t *names, const char *name)
{
    regex_t pattern;
    regmatch_t parts[3];
    if (!text_starts_with(name, "nvme") || !strchr(name, 'c') ||
        regcomp(&pattern, "^(nvme[0-9]+)c[0-9]+(n[0-9]+)$", REG_EXTENDED) != 0)
        return;
    if (regexec(&pattern, name, COUNT_OF(parts), parts, 0) == 0) {
        char *head = alloc_printf("%.*s%s", (int)parts[1].rm_eo, name, name + parts[2].rm_so);
        add_once(names, head);
        free(head);
    }
    regfree(&pattern);
}

static void add_next_layer(json_t *names, const char *block_class, const char *name)
{
    char *sysfs_name = respelled(name, '/', '!');
    char *folder = alloc_printf("%s/%s", block_class, sysfs_name);
    add_disk_of_partition(names, folder);
    add_members(names, folder);
    free(folder);
    free(sysfs_name);
}

json_t *disk_stack_beneath(const char *block_class, const char *name)
{
    json_t *names = json_array();
    add_namespace_of_path(names, name);
    add_next_layer(names, block_class, name);
    for (size_t i = 0; i < json_array_size(names); i++)
        add_next_layer(names, block_class, json_string_value(json_array_get(names, i)));
    return names;
}
