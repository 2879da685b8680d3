/* The sections of a job file: global ones, jobs, and the stages and groups that the jobs form. */
#include "probes/io/fio_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/input.h"
#include "probes/io/fio_job.h"

struct translation {
    struct fio_file *file;
    struct fio_lines lines;
    struct fio_options global;
    json_t *global_places, *names;
    unsigned stage, group;
    uint64_t copies;
    bool reports_group;             /* the first job of a group decides it for all */
    const struct fio_line *exitall; /* holds for the whole file, wherever it stands */
    const struct fio_line *group_within_stage;
};

const struct fio_line *fio_line_of(const struct fio_section *section, const char *option)
{
    const json_t *place = json_object_get(section->places, option);
    return place ? &section->lines[json_integer_value(place)] : section->heading;
}

/* kb_base holds for its whole section, so it goes first. */
static void set_options(struct translation *t, size_t first, size_t end,
                        struct fio_options *options, json_t *places)
{
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = first; i < end; i++) {
            const struct fio_line *line = &t->lines.items[i];
            if ((strcmp(line->name, "kb_base") == 0) != (pass == 0))
                continue;
            fio_set_option(t->file, options, line);
            if (fio_option_name(line->name))
                fields_set_count(places, fio_option_name(line->name), i);
        }
}

/* fio lets jobs share a name, but results must be told apart. */
static const char *unique_name(struct translation *t, const char *wanted)
{
    char *valid = text_valid_utf8(wanted), *name = alloc_string(valid);
    while (json_object_get(t->names, name)) {
        uint64_t number = fields_count(t->names, valid, 1) + 1;
        fields_set_count(t->names, valid, number);
        free(name);
        name = alloc_printf("%s-%zu", valid, (size_t)number);
    }
    fields_set_count(t->names, name, 1);
    free(valid);
    return fio_keep(t->file, name);
}

static void place_job(struct translation *t, const struct fio_section *section, struct io_job *job)
{
    const struct fio_options *options = section->options;
    bool is_first = t->file->job_count == 0;
    t->stage += options->stonewall && !is_first;
    if (is_first || options->stonewall || options->new_group) {
        t->group++;
        t->reports_group = options->group_reporting;
    }
    job->stage = t->stage;
    job->group = t->reports_group ? t->group : 0;
    if (options->exitall)
        t->exitall = fio_line_of(section, "exitall");
    if (options->new_group && !options->stonewall && !is_first)
        t->group_within_stage = fio_line_of(section, "new_group");
    if (options->startdelay_us && t->stage > 0)
        fio_note(t->file, fio_line_of(section, "startdelay"),
                 "startdelay counts from the last stonewall, but in fio from the start of the run");
}

static void set_cpus(const struct fio_section *section, struct io_job *job)
{
    struct id_list cpus = {0};
    struct error err;
    job->cpus = section->options->cpus_allowed;
    if (job->cpus && parse_id_list(job->cpus, &cpus, &err) < 0)
        fio_refuse(section->file, fio_line_of(section, "cpus_allowed"), "cpus_allowed: %s",
                   err.message);
    free(cpus.ids);
}

/* False once the file has more jobs than can run. */
static bool add_job(struct translation *t, const struct fio_section *section)
{
    const struct fio_options *options = section->options;
    struct fio_file *file = t->file;
    t->copies += options->numjobs;
    if (file->job_count == IO_MAX_JOBS || t->copies > IO_MAX_COPIES) {
        fio_refuse(file, section->heading, "there are more than %d jobs, or %d with their numjobs",
                   IO_MAX_JOBS, IO_MAX_COPIES);
        return false;
    }
    struct io_job job = {unique_name(t, options->name ? options->name : section->heading->name),
                         .copies = (unsigned)options->numjobs};
    struct fio_naming naming;
    place_job(t, section, &job);
    set_cpus(section, &job);
    fio_translate_files(section, &job, &naming);
    fio_translate_load(section, &job);
    if (job.targets_by_copy)
        job.settings.target_count *= job.copies;
    if (!file->seed)
        file->seed = options->randseed;
    size_t count = file->job_count;
    APPEND(file->namings, count, naming);
    APPEND(file->jobs, file->job_count, job);
    return true;
}

static bool read_section(struct translation *t, size_t first, size_t end)
{
    const struct fio_line *heading = &t->lines.items[first];
    if (text_starts_with(heading->name, "global")) {
        if (strcmp(heading->name, "global") != 0)
            fio_note(t->file, heading, "as in fio, [%s] is a global section and no job",
                     heading->name);
        set_options(t, first + 1, end, &t->global, t->global_places);
        return true;
    }
    struct fio_options options = t->global;
    struct fio_section section = {t->file, heading, &options, json_copy(t->global_places),
                                  t->lines.items};
    set_options(t, first + 1, end, &options, section.places);
    bool added = add_job(t, &section);
    json_decref(section.places);
    return added;
}

static void read_sections(struct translation *t)
{
    for (size_t first = 0, end = 1; first < t->lines.count; first = end++) {
        while (end < t->lines.count && !t->lines.items[end].is_section)
            end++;
        if (!read_section(t, first, end))
            break;
    }
    for (size_t i = 0; i < t->file->job_count; i++)
        t->file->jobs[i].ends_stage = t->exitall != NULL;
    if (t->exitall && t->group_within_stage)
        fio_refuse(t->file, t->group_within_stage,
                   "new_group would limit exitall to a group, but mb ends all running jobs");
}

static int translate(const char *path, const char *text, struct fio_file *file, struct error *err)
{
    struct translation t = {file, .global = fio_defaults(), json_object(), json_object()};
    const char *name = path ? input_name(path) : "the job file";
    *file = (struct fio_file){0};
    int status = fio_read_lines(file, path, text, &t.lines, err);
    if (status == 0)
        read_sections(&t);
    free(t.lines.items);
    json_decref(t.global_places);
    json_decref(t.names);
    if (status < 0)
        return -1;
    if (file->refusal_count)
        return error_set(err, ERR_INPUT,
                         "%s is refused for %zu reason%s; 'man 5 mb-job' lists what mb takes", name,
                         file->refusal_count, file->refusal_count == 1 ? "" : "s");
    if (file->job_count == 0)
        return error_set(err, ERR_INPUT, "%s has no job; add a section such as [log]", name);
    if (io_jobs_check_settings(&(struct io_jobs){file->jobs, file->job_count}, err) < 0)
        return error_prefix(err, "%s", name);
    return 0;
}

int fio_file_load(const char *path, struct fio_file *file, struct error *err)
{
    return translate(path, NULL, file, err);
}

int fio_file_parse(const char *text, struct fio_file *file, struct error *err)
{
    return translate(NULL, text, file, err);
}

void fio_file_free(struct fio_file *file)
{
    for (size_t i = 0; i < file->owned_count; i++)
        free(file->owned[i]);
    free(file->owned);
    free(file->jobs);
    free(file->namings);
    free(file->remarks);
    free(file->sources);
    json_decref(file->remarked);
    *file = (struct fio_file){0};
}
