#include "process/revisions.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/text.h"
#include "process/capture.h"

#define FILES_PER_COPY 256
#define SUBMODULE_MODE "160000 commit "
#define SHALLOW_ADVICE                                                                             \
    "this is a shallow clone: run 'git fetch --unshallow origin "                                  \
    "\"+refs/heads/*:refs/remotes/origin/*\"' and name it origin/BRANCH, or set fetch-depth: 0 "   \
    "for actions/checkout or GIT_DEPTH: 0 in GitLab"

/* The user's hooks are for checkouts of their own. */
#define GIT(folder, ...)                                                                           \
    (const char *const[])                                                                          \
    {                                                                                              \
        "git", "-c", "core.hooksPath=/dev/null", "-C", folder, __VA_ARGS__, NULL                   \
    }

/* Runs a program that must succeed. `output` may be NULL; if not, the caller frees it. */
static int run(const char *const argv[], struct process_output *output, struct error *err)
{
    struct process_output own;
    if (process_capture((char *const *)argv, NULL, &own, err) < 0)
        return -1;
    int status = 0;
    if (own.status != 0 || interrupted()) {
        char *how = capture_describe_end(own.status, own.err);
        status = error_set(err, ERR_INPUT, "%s %s", argv[0], how);
        free(how);
    }
    if (output && status == 0)
        *output = own;
    else
        process_output_free(&own);
    return status;
}

/* The first line that it prints, to be freed; NULL if it fails. */
static char *answer_of(const char *const argv[], struct error *err)
{
    struct process_output output;
    if (run(argv, &output, err) < 0)
        return NULL;
    char *line = alloc_printf("%.*s", (int)strcspn(output.out, "\n"), output.out);
    process_output_free(&output);
    return line;
}

static bool is_shallow(const char *top)
{
    char *answer = answer_of(GIT(top, "rev-parse", "--is-shallow-repository"), &(struct error){0});
    bool shallow = answer && strcmp(answer, "true") == 0;
    free(answer);
    return shallow;
}

static char *find_commit(const char *top, const char *remote, const char *revision)
{
    char *name = alloc_printf("%s%s^{commit}", remote, revision);
    char *commit = *name == '-' ? NULL
                                : answer_of(GIT(top, "rev-parse", "--verify", "--quiet", name),
                                            &(struct error){0});
    free(name);
    return commit;
}

static char *resolve(const char *top, const char *revision, struct error *err)
{
    char *commit = find_commit(top, "", revision);
    if (commit)
        return commit;
    char *remote = find_commit(top, "origin/", revision);
    if (remote)
        error_record(err, ERR_INPUT, "there is no local branch %s; use --git origin/%s", revision,
                     revision);
    else
        error_record(err, ERR_INPUT, "the repository has no revision '%s'; %s", revision,
                     is_shallow(top) ? SHALLOW_ADVICE
                                     : "fetch it, or see the branches with 'git branch -a'");
    free(remote);
    return NULL;
}

/* The new commit stays NULL for the working tree. As in git diff, an empty end of a range is HEAD,
 * and three dots start from the commit at which the two diverged. */
static int resolve_range(const char *top, const char *range, char *commits[2], char *labels[2],
                         struct error *err)
{
    const char *dots = strstr(range, "..");
    bool from_fork = dots && dots[2] == '.';
    char *base = alloc_printf("%.*s", dots ? (int)(dots - range) : INT_MAX, range);
    const char *names[2] = {base, dots ? dots + 2 + from_fork : NULL};
    int status = 0;
    for (int i = 0; i < 2 && names[i] && status == 0; i++) {
        names[i] = *names[i] ? names[i] : "HEAD";
        commits[i] = resolve(top, names[i], err);
        status = commits[i] ? 0 : -1;
    }
    if (status == 0 && from_fork) {
        char *fork = answer_of(GIT(top, "merge-base", commits[0], commits[1]), err);
        free(commits[0]);
        commits[0] = fork;
        if (!fork)
            status = error_set(err, ERR_INPUT, "%s and %s have no common ancestor; %s", names[0],
                               names[1], is_shallow(top) ? SHALLOW_ADVICE : "use two dots");
    }
    for (int i = 0; i < 2 && status == 0; i++)
        labels[i] = commits[i] ? alloc_printf("%s%s (%.7s)", i == 0 && from_fork ? "fork of " : "",
                                              names[i], commits[i])
                               : alloc_string("working tree");
    free(base);
    return status;
}

/* A worktree's .git is a file that names git's record of it. */
static void note_record(struct revisions *revisions, const char *tree)
{
    char line[PATH_MAX];
    if (!file_line(line, sizeof line, "%s/.git", tree) || !text_starts_with(line, "gitdir: "))
        return;
    const char *named = line + strlen("gitdir: ");
    char *record = *named == '/' ? alloc_string(named) : alloc_printf("%s/%s", tree, named);
    if (strstr(record, "/worktrees/"))
        words_add(&revisions->records, record);
    free(record);
}

static int add_worktree(struct revisions *revisions, const char *repository, const char *commit,
                        const char *tree, const char *checkout, struct error *err)
{
    int status =
        run(GIT(repository, "worktree", "add", "--quiet", "--detach", checkout, tree, commit), NULL,
            err);
    note_record(revisions, tree);
    return status;
}

/* A submodule comes from the user's own copy of it, so nothing is fetched or configured. One that
 * the user has not initialised stays empty, as it is in their tree. */
static int check_out(struct revisions *revisions, const char *repository, const char *commit,
                     const char *tree, struct error *err)
{
    struct process_output list;
    if (add_worktree(revisions, repository, commit, tree, "--checkout", err) < 0 ||
        run(GIT(repository, "ls-tree", "-r", "-z", commit), &list, err) < 0)
        return -1;
    int status = 0;
    for (char *entry = list.out, *next; status == 0 && entry < list.out + list.out_size;
         entry = next) {
        next = entry + strlen(entry) + 1;
        char *path = entry;
        strsep(&path, "\t");
        if (!path || !text_starts_with(entry, SUBMODULE_MODE))
            continue;
        char *from = alloc_printf("%s/%s", repository, path), *mark = alloc_printf("%s/.git", from);
        char *to = alloc_printf("%s/%s", tree, path);
        if (access(mark, F_OK) == 0 &&
            check_out(revisions, from, entry + strlen(SUBMODULE_MODE), to, err) < 0)
            status = error_prefix(err, "the submodule %s, in which 'git fetch' may help", path);
        free(from);
        free(mark);
        free(to);
    }
    process_output_free(&list);
    return status;
}

static int copy_listed(const struct revisions *revisions, const char *const lister[],
                       bool keep_times, const char *top, const char *tree, struct error *err)
{
    const char *times = keep_times ? "--preserve=timestamps" : "--no-preserve=timestamps";
    const char *const copier[] = {
        "env",       "-C", top,  "cp", "--archive", times, "--reflink=auto",
        "--parents", "-t", tree, "--"};
    struct process_output list;
    if (run(lister, &list, err) < 0)
        return -1;
    int status = 0;
    for (const char *path = list.out, *end = path + list.out_size; status == 0 && path < end;) {
        const char *argv[COUNT_OF(copier) + FILES_PER_COPY + 1] = {0};
        size_t count = COUNT_OF(copier);
        memcpy(argv, copier, sizeof copier);
        for (; path < end && count < COUNT_OF(argv) - 1; path += strlen(path) + 1) {
            struct stat file;
            char *whole = alloc_printf("%s/%s", top, path);
            /* It may have been deleted, and TMPDIR may lie inside the repository. */
            if (lstat(whole, &file) == 0 && !strstr(path, basename(revisions->root)))
                argv[count++] = path;
            free(whole);
        }
        status = count > COUNT_OF(copier) ? run(argv, NULL, err) : 0;
    }
    process_output_free(&list);
    return status;
}

/* Building in the user's own tree would change it. Ignored files are left out, so that both sides
 * are built from nothing. An untracked file may still be the product of an earlier build, with
 * other flags. So it keeps its time, and tracked files get the present one, as they do in a
 * checkout. */
static int copy_working_tree(struct revisions *revisions, const char *top, const char *tree,
                             struct error *err)
{
    if (add_worktree(revisions, top, "HEAD", tree, "--no-checkout", err) < 0 ||
        run(GIT(tree, "read-tree", "HEAD"), NULL, err) < 0 ||
        copy_listed(revisions, GIT(top, "ls-files", "-z", "--recurse-submodules"), false, top, tree,
                    err) < 0)
        return -1;
    return copy_listed(revisions, GIT(top, "ls-files", "-z", "--others", "--exclude-standard"),
                       true, top, tree, err);
}

static int build_in(const char *folder, const char *command, struct error *err)
{
    char *pwd = alloc_printf("PWD=%s", folder);
    const char *const argv[] = {"env", "-C", folder, pwd, "/bin/sh", "-c", command, NULL};
    struct capture output;
    int ended = 0, status = capture_start(&output, CAPTURE_LAST_WORDS, err);
    if (status == 0) {
        pid_t pid;
        status =
            process_start((char *const *)argv,
                          (struct process_streams){PROCESS_NULL, output.fd, output.fd}, &pid, err);
        if (status == 0)
            status = process_wait(pid, &ended, NULL, err);
        char *last_words = capture_finish(&output), *how = capture_describe_end(ended, "");
        if (status == 0 && (ended != 0 || interrupted()))
            status = error_set(err, ERR_INPUT,
                               "the build (%.200s) %s. It starts from a fresh checkout, without "
                               "ignored files, so --build must include any step that configures "
                               "it. Its output ended:\n%s",
                               command, how, text_trim(last_words));
        free(last_words);
        free(how);
    }
    free(pwd);
    return status;
}

static int make_root(struct revisions *revisions, struct error *err)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *pattern = alloc_printf("%s/mb-git.XXXXXX", parent);
    if (mkdtemp(pattern))
        revisions->root = realpath(pattern, NULL);
    if (!revisions->root)
        error_record_errno(err, ERR_MACHINE, "cannot make a folder in %s, which TMPDIR sets",
                           parent);
    free(pattern);
    return revisions->root ? 0 : -1;
}

static void show_step(const struct revisions_request *request, const char *step, const char *label)
{
    char *what = alloc_printf("%s %s", step, label);
    if (request->progress)
        request->progress(what, NAN);
    free(what);
}

static int prepare_side(const struct revisions_request *request, struct revisions *revisions,
                        int side, const char *top, const char *prefix, const char *commit,
                        struct error *err)
{
    /* The names are equally long, since the size of the environment can change a program's speed.
     */
    char *tree = alloc_printf("%s/%s", revisions->root, side ? "new" : "old");
    const char *label = revisions->labels[side];
    revisions->folders[side] = alloc_printf("%s/%s", tree, prefix);
    revisions->folders[side][strlen(revisions->folders[side]) - 1] = '\0';
    show_step(request, "checking out", label);
    int status = commit ? check_out(revisions, top, commit, tree, err)
                        : copy_working_tree(revisions, top, tree, err);
    free(tree);
    if (status == 0 && access(revisions->folders[side], X_OK) < 0)
        status =
            error_set(err, ERR_INPUT,
                      "it has no folder %s; run mb in a folder that both revisions have", prefix);
    if (status == 0 && request->build) {
        show_step(request, "building", label);
        status = build_in(revisions->folders[side], request->build, err);
    }
    return status < 0 ? error_prefix(err, "%s", label) : 0;
}

int revisions_open(const struct revisions_request *request, struct revisions *revisions,
                   struct error *err)
{
    /* A git hook has these set, and through them git would check out into the user's own index. */
    static const char *const inherited[] = {"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE",
                                            "GIT_COMMON_DIR", "GIT_PREFIX"};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        unsetenv(inherited[i]);
    *revisions = (struct revisions){0};
    char *top = answer_of(GIT(".", "rev-parse", "--show-toplevel"), err);
    char *prefix = top ? answer_of(GIT(".", "rev-parse", "--show-prefix"), err) : NULL;
    char *commits[2] = {0};
    int status = prefix ? resolve_range(top, request->range, commits, revisions->labels, err)
                        : error_prefix(err, "--git needs git, and to be run in a repository");
    if (status == 0)
        status = make_root(revisions, err);
    for (int side = 0; side < 2 && status == 0; side++)
        status = prepare_side(request, revisions, side, top, prefix, commits[side], err);
    if (request->progress)
        request->progress(NULL, NAN);
    free(commits[0]);
    free(commits[1]);
    revisions->repository = top;
    free(prefix);
    return status;
}

void revisions_remove(struct revisions *revisions)
{
    if (!revisions->root)
        return;
    process_end_leftovers();
    /* git worktree prune would also drop the user's worktrees on a disk that is not mounted. */
    for (size_t i = 0; i < revisions->records.count; i++) {
        char *record = revisions->records.items[i];
        file_remove_folder(record);
        *strrchr(record, '/') = '\0';
        rmdir(record);
    }
    file_remove_folder(revisions->root);
    words_free(&revisions->records);
    free(revisions->root);
    revisions->root = NULL;
}

void revisions_close(struct revisions *revisions)
{
    revisions_remove(revisions);
    free(revisions->repository);
    for (int i = 0; i < 2; i++) {
        free(revisions->labels[i]);
        free(revisions->folders[i]);
    }
    *revisions = (struct revisions){0};
}
