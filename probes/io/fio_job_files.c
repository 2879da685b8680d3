/* Which files a job of a job file works on, and on which part of them. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "probes/io/fio_job.h"
#include "probes/io/fio_values.h"

/* Of the strings that a file's translation keeps, most are the names that filename_format makes. */
#define MOST_STRINGS 200000
#define LONGEST_NAME 4096

struct paths {
    const char **items;
    size_t count;
};

static bool names_device(const char *path)
{
    return text_starts_with(path, "/dev/") && !text_starts_with(path, "/dev/shm/") &&
           !text_starts_with(path, "/dev/hugepages/");
}

static struct paths split_paths(struct fio_file *file, const char *list)
{
    struct paths paths = {0};
    char *rest = fio_keep(file, alloc_string(list ? list : ""));
    for (const char *path; (path = fio_next_path(&rest));)
        APPEND(paths.items, paths.count, path);
    fio_keep(file, paths.items);
    return paths;
}

/* fio puts the directory before any name, even one that begins with a slash. */
static const char *within(struct fio_file *file, struct paths directories, size_t copy,
                          const char *name)
{
    if (directories.count == 0)
        return name ? name : ".";
    const char *directory = directories.items[copy % directories.count];
    return name ? fio_keep(file, alloc_printf("%s/%s", directory, name)) : directory;
}

static const char *written_name(const struct fio_section *section)
{
    return section->options->name ? section->options->name : section->heading->name;
}

/* NULL if it is too long for a path. */
static const char *formatted_name(const struct fio_section *section, size_t copy, size_t number)
{
    const struct fio_options *options = section->options;
    struct label copy_text = label_printf("%zu", copy), number_text = label_printf("%zu", number);
    const char *const words[][2] = {
        {"$jobname", written_name(section)}, {"$jobnum", copy_text.s}, {"$filenum", number_text.s}};
    char name[LONGEST_NAME];
    size_t length = 0;
    for (const char *at = options->filename_format; *at;) {
        size_t i = 0;
        while (i < COUNT_OF(words) && strncasecmp(at, words[i][0], strlen(words[i][0])) != 0)
            i++;
        bool is_word = i < COUNT_OF(words);
        size_t added = is_word ? strlen(words[i][1]) : 1;
        if (length + added >= sizeof name)
            return NULL;
        memcpy(name + length, is_word ? words[i][1] : at, added);
        length += added;
        at += is_word ? strlen(words[i][0]) : 1;
    }
    return fio_keep(section->file, alloc_printf("%.*s", (int)length, name));
}

static void list_named_files(const struct fio_section *section, struct paths directories,
                             const char *list, struct io_settings *settings)
{
    struct paths names = split_paths(section->file, list);
    const struct fio_line *line = fio_line_of(section, "filename");
    if (names.count == 0 || names.count > IO_MAX_TARGETS) {
        fio_refuse(section->file, line, "filename must name from 1 to %d files", IO_MAX_TARGETS);
        return;
    }
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], "-") == 0)
            fio_refuse(section->file, line,
                       "filename=-: mb cannot measure standard input or output");
        names.items[i] = within(section->file, directories, 0, names.items[i]);
    }
    settings->targets = names.items;
    settings->target_count = names.count;
}

/* Without a format, the files need no names: a directory stands for a scratch file in it. */
static void list_generated_files(const struct fio_section *section, struct paths directories,
                                 struct io_job *job)
{
    const struct fio_options *options = section->options;
    struct fio_file *file = section->file;
    job->targets_by_copy = options->filename_format || directories.count > 1;
    size_t files = options->nrfiles, copies = job->targets_by_copy ? options->numjobs : 1;
    const char **targets = fio_keep(file, alloc_zeroed(copies * files, sizeof *targets));
    for (size_t i = 0; i < copies * files; i++) {
        const char *name =
            options->filename_format ? formatted_name(section, i / files, i % files) : NULL;
        if (options->filename_format && (!name || file->owned_count > MOST_STRINGS)) {
            fio_refuse(file, fio_line_of(section, "filename_format"),
                       "filename_format makes too many names, or too long a one");
            return;
        }
        targets[i] = within(file, directories, i / files, name);
    }
    job->settings.targets = targets;
    job->settings.target_count = files;
}

/* fio's size is of all of a copy's files together, and its filesize includes the offset. */
static void set_range(const struct fio_section *section, struct io_job *job)
{
    const struct fio_options *options = section->options;
    struct io_settings *settings = &job->settings;
    uint64_t last_start;
    settings->start_bytes = options->offset.bytes;
    job->start_share = (double)options->offset.percent / 100;
    if (options->numjobs > 1) {
        job->start_step_bytes = options->offset_increment.bytes;
        job->start_step_share = (double)options->offset_increment.percent / 100;
    }
    if (__builtin_mul_overflow(job->start_step_bytes, options->numjobs - 1, &last_start) ||
        last_start > FIO_LARGEST - settings->start_bytes ||
        options->offset.percent + options->offset_increment.percent * (options->numjobs - 1) >= 100)
        fio_refuse(section->file,
                   fio_line_of(section, job->start_step_bytes || job->start_step_share > 0
                                            ? "offset_increment"
                                            : "offset"),
                   "the range would begin beyond the end of any file");

    if (!options->filesize) {
        settings->size_bytes = options->size.bytes / settings->target_count;
        job->size_share = options->size.percent < 100 ? (double)options->size.percent / 100 : 0;
        if (options->size.bytes && !settings->size_bytes)
            fio_refuse(section->file, fio_line_of(section, "size"),
                       "size leaves less than a byte for each file");
    } else if (options->filesize <= settings->start_bytes) {
        fio_refuse(section->file, fio_line_of(section, "offset"), "offset lies beyond filesize");
    } else if (options->filesize > FIO_LARGEST / settings->target_count) {
        fio_refuse(section->file, fio_line_of(section, "filesize"), "the files are too large");
    } else if (job->start_share > 0 || job->start_step_share > 0 || job->start_step_bytes ||
               (options->size.percent && options->size.percent < 100)) {
        fio_refuse(section->file, fio_line_of(section, "filesize"),
                   "mb cannot combine filesize with a percentage or offset_increment; use size");
    } else {
        settings->size_bytes = options->filesize - settings->start_bytes;
    }
}

/* Without PART, /dev/sda${PART} is the whole disk, and --overwrite was not given for that. */
static void check_variables(const struct fio_section *section)
{
    static const char *const names[] = {"directory", "filename", "filename_format"};
    const struct fio_options *options = section->options;
    bool names_file = options->filename || options->filename_format;
    for (size_t i = 0; options->writes && names_file && i < COUNT_OF(names); i++) {
        const struct fio_line *line = fio_line_of(section, names[i]);
        if (line->has_unset_variable && *line->value)
            fio_refuse(section->file, line,
                       "%s lacks a variable, so the job might write to the wrong file; set the "
                       "variable, if need be to nothing",
                       names[i]);
    }
}

void fio_translate_files(const struct fio_section *section, struct io_job *job,
                         struct fio_naming *naming)
{
    const struct fio_options *options = section->options;
    struct fio_file *file = section->file;
    *naming = (struct fio_naming){written_name(section), options->directory, options->filename,
                                  .must_exist = !options->allow_file_create};
    /* fio takes a section's name for its file, if that is a device. */
    if (!naming->filename && options->nrfiles == 1 && names_device(section->heading->name))
        naming->filename = section->heading->name;
    check_variables(section);
    struct paths directories = split_paths(file, options->directory);
    if (naming->filename) {
        list_named_files(section, directories, naming->filename, &job->settings);
    } else {
        naming->format = options->filename_format;
        naming->files = (unsigned)options->nrfiles;
        list_generated_files(section, directories, job);
    }
    if (job->settings.target_count == 0)
        return;
    set_range(section, job);
    if (options->openfiles && options->openfiles < job->settings.target_count)
        fio_refuse(file, fio_line_of(section, "openfiles"),
                   "openfiles is less than the number of files, and mb keeps all of them open");
    if (naming->filename || naming->format)
        return;
    if (!options->size.bytes && !options->filesize)
        fio_refuse(file, section->heading,
                   "job %s names no file or device, so it needs a size, such as size=1g",
                   job->name);
    else if (job->start_share > 0 || job->start_step_share > 0)
        fio_refuse(file, section->heading,
                   "job %s gives an offset as a percentage, but names no file or device",
                   job->name);
    else if (naming->must_exist)
        fio_refuse(file, fio_line_of(section, "allow_file_create"),
                   "allow_file_create=0 needs the name of a file that exists");
}

static int check_directories(const char *list, struct error *err)
{
    char *copy = alloc_string(list), *rest = copy;
    int status = 0;
    struct stat found;
    for (const char *path; status == 0 && (path = fio_next_path(&rest));)
        if (stat(path, &found) < 0)
            status = error_errno(err, ERR_INPUT, "cannot use the directory %s", path);
        else if (!S_ISDIR(found.st_mode))
            status =
                error_set(err, ERR_INPUT, "%s is not a directory; name it with filename", path);
    free(copy);
    return status;
}

static int check_job_names(const struct io_job *job, const struct fio_naming *naming,
                           struct error *err)
{
    if (naming->directory && check_directories(naming->directory, err) < 0)
        return -1;
    for (size_t i = 0; i < job->settings.target_count; i++) {
        const char *path = job->settings.targets[i];
        struct stat found;
        bool exists = stat(path, &found) == 0;
        if (!exists && (naming->must_exist || names_device(path)))
            return error_errno(err, ERR_INPUT, "cannot use %s", path);
        /* An unset variable can leave the directory of a name, and that is not the disk meant. */
        if (exists && S_ISDIR(found.st_mode) && (naming->filename || naming->format))
            return error_set(err, ERR_INPUT, "%s is a directory; name it with directory", path);
    }
    return 0;
}

int fio_file_check_names(const struct fio_file *file, struct error *err)
{
    for (size_t i = 0; i < file->job_count; i++)
        if (check_job_names(&file->jobs[i], &file->namings[i], err) < 0)
            return error_prefix(err, "job %s", file->jobs[i].name);
    return 0;
}
