/* Runs gnuplot on each chart's script, and saves what it drew. */
#include "report/gnuplot/plots.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

const char *const plot_type_names[] = {"pdf", "png", "svg", NULL};

/* The first four have PerfMonger's names. */
static const struct plot_kind {
    const char *name;
    enum subsystem subsystem;
    void (*write)(const struct script *script);
} kinds[] = {
    {"cpu", SUBSYSTEM_CPU, script_cpu},
    {"allcpu", SUBSYSTEM_CPU, script_each_cpu},
    {"disk-iops", SUBSYSTEM_DISK, script_disk_iops},
    {"disk-transfer", SUBSYSTEM_DISK, script_disk_throughput},
    {"disk-latency", SUBSYSTEM_DISK, script_disk_latency},
};

struct drawing {
    char *data, *script;
    struct process_output gnuplot;
};

int plots_check(const struct plot_settings *settings, struct error *err)
{
    char *path = process_find(settings->gnuplot);
    if (path) {
        free(path);
        return 0;
    }
    if (strcmp(settings->gnuplot, "gnuplot") != 0)
        return error_set(err, ERR_INPUT, "--with-gnuplot: there is no program %s",
                         settings->gnuplot);
    return error_set(err, ERR_MACHINE,
                     "gnuplot is not installed; install it (apt: gnuplot-nox, dnf: gnuplot), or "
                     "name it with --with-gnuplot");
}

static int write_script(struct drawing *drawing, const struct plot_kind *kind, struct script script,
                        struct error *err)
{
    char *commands = NULL;
    size_t commands_size, data_size;
    script.commands = open_memstream(&commands, &commands_size);
    script.data = open_memstream(&drawing->data, &data_size);
    if (script.commands && script.data)
        kind->write(&script);
    bool failed = !script.commands || fclose(script.commands) != 0;
    failed |= !script.data || fclose(script.data) != 0;
    if (!failed)
        drawing->script = alloc_printf(
            "# Draw it again with: gnuplot %s.gp > %s.%s\n$data << END\n%sEND\n%s", kind->name,
            kind->name, plot_type_names[script.settings->type], drawing->data, commands);
    free(commands);
    return failed ? error_set(err, ERR_MACHINE, "out of memory") : 0;
}

static int run_gnuplot(struct drawing *drawing, const char *program, const char *chart,
                       struct error *err)
{
    char *const argv[] = {(char *)program, "--default-settings", NULL};
    if (process_capture(argv, drawing->script, &drawing->gnuplot, err) < 0)
        return -1;
    if (drawing->gnuplot.status == 0 && drawing->gnuplot.out_size > 0)
        return 0;
    const char *said = text_trim(drawing->gnuplot.err), *last_line = strrchr(said, '\n');
    if (strstr(said, "terminal type"))
        return error_set(err, ERR_MACHINE,
                         "%s was built without cairo, which PDF and PNG need; use -T svg", program);
    return error_set(err, ERR_MACHINE, "%s did not draw the chart %s (exit %d)%s%s", program, chart,
                     process_exit_code(drawing->gnuplot.status), *said ? ": " : "",
                     last_line ? last_line + 1 : said);
}

/* What goes after `text`: nothing if that is empty, or ends in one of `endings` already. */
static const char *joint(const char *text, const char *endings, const char *separator)
{
    return !*text || strchr(endings, text[strlen(text) - 1]) ? "" : separator;
}

static int save(const struct plot_settings *settings, const char *name, const char *extension,
                const char *bytes, size_t size, FILE *listing, struct error *err)
{
    const char *folder = settings->folder ? settings->folder : "";
    char *path = alloc_printf("%s%s%s%s%s.%s", folder, joint(folder, "/", "/"), settings->prefix,
                              joint(settings->prefix, "-_.", "-"), name, extension);
    struct atomic_file file = {0};
    int status = -1;
    if (file_is_same(path, settings->recording)) {
        error_record(err, ERR_INPUT, "%s is the recording; choose another -o or --prefix", path);
    } else if (file_make_parents(path, err) == 0 && atomic_file_open(&file, path, err) == 0) {
        fwrite(bytes, 1, size, file.stream);
        status = atomic_file_commit(&file, err);
    }
    char *printable = text_printable(path);
    if (status == 0)
        fprintf(listing, "%s\n", printable);
    free(printable);
    free(path);
    return status;
}

static int save_drawing(const struct plot_settings *settings, const char *name,
                        const struct drawing *drawing, FILE *listing, struct error *err)
{
    if (save(settings, name, plot_type_names[settings->type], drawing->gnuplot.out,
             drawing->gnuplot.out_size, listing, err) < 0)
        return -1;
    if (!settings->save)
        return 0;
    if (save(settings, name, "gp", drawing->script, strlen(drawing->script), listing, err) < 0)
        return -1;
    return save(settings, name, "dat", drawing->data, strlen(drawing->data), listing, err);
}

int plots_draw(const struct plot_settings *settings, const struct plot_source *source,
               FILE *listing, struct error *err)
{
    struct drawing drawings[COUNT_OF(kinds)] = {0};
    size_t drawn = 0;
    int status = 0;
    for (size_t i = 0; i < COUNT_OF(kinds) && status == 0; i++) {
        if (source->history->total.of[kinds[i].subsystem].count == 0)
            continue;
        drawn++;
        status = write_script(&drawings[i], &kinds[i],
                              (struct script){.settings = settings, .source = source}, err);
        if (status == 0)
            status = run_gnuplot(&drawings[i], settings->gnuplot, kinds[i].name, err);
    }
    if (drawn == 0)
        status =
            error_set(err, ERR_INPUT, "%s has neither CPUs nor disks to draw", settings->recording);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (status == 0 && drawings[i].script)
            status = save_drawing(settings, kinds[i].name, &drawings[i], listing, err);
        free(drawings[i].data);
        free(drawings[i].script);
        process_output_free(&drawings[i].gnuplot);
    }
    return status;
}
