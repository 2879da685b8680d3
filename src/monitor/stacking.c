/* The stacking of block devices and of network interfaces, from sysfs. */
#include "monitor/procfs.h"

#include <dirent.h>
#include <net/if_arp.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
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

static bool has_entry(const char *net_class, const char *name, const char *folder,
                      const char *prefix)
{
    char *path = alloc_printf("%s/%s/%s", net_class, name, folder);
    DIR *entries = opendir(path);
    free(path);
    bool found = false;
    for (struct dirent *entry; entries && !found && (entry = readdir(entries));)
        found = text_starts_with(entry->d_name, prefix);
    if (entries)
        closedir(entries);
    return found;
}

int64_t net_stack_layer(const char *net_class, const char *name)
{
    uint64_t type, index = 0, link = 0;
    if (!file_u64(&type, "%s/%s/type", net_class, name))
        return RAW_MISSING;
    if (type == ARPHRD_LOOPBACK)
        return LAYER_LOOPBACK;
    file_u64(&index, "%s/%s/ifindex", net_class, name);
    file_u64(&link, "%s/%s/iflink", net_class, name);
    /* A switch's port is linked to the real adapter. In Azure, a virtual function has for its
     * master the paravirtual adapter, which counts the traffic of both. */
    if (has_entry(net_class, name, "", "device"))
        return index == link && !has_entry(net_class, name, "master", "device") ? LAYER_PHYSICAL
                                                                                : LAYER_STACKED;
    if (type != ARPHRD_ETHER || has_entry(net_class, name, "", "lower_"))
        return LAYER_STACKED;
    return has_entry(net_class, name, "", "master") ? LAYER_PORT : LAYER_VIRTUAL;
}
