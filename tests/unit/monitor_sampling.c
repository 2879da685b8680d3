/* When samples are due and written, and how block devices are found to stack. */
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "monitor/procfs.h"
#include "monitor/recording_writer.h"

#define MS UINT64_C(1000000)

static void lateness_never_adds_up(void **state)
{
    struct schedule schedule = {.interval_ns = 10 * MS};
    struct rng rng = rng_seeded(1, 0);
    uint64_t due = 0;
    for (int i = 0; i < 100000; i++)
        due = schedule_next(&schedule, due + rng_below(&rng, 4 * MS));
    assert_int_equal(due, 1000 * NS_PER_S);
}

static void missed_turns_are_skipped_not_crowded(void **state)
{
    struct schedule schedule = {.interval_ns = 10 * MS};
    assert_int_equal(schedule_next(&schedule, 0), 10 * MS);
    assert_int_equal(schedule_next(&schedule, 72 * MS), 80 * MS);
    assert_int_equal(schedule_next(&schedule, 89 * MS), 100 * MS);
}

static void the_last_sample_is_at_the_timeout(void **state)
{
    struct schedule schedule = {.interval_ns = 100 * MS, .end_ns = 201 * MS};
    assert_int_equal(schedule_next(&schedule, 0), 100 * MS);
    assert_int_equal(schedule_next(&schedule, 100 * MS), 201 * MS);
}

static void backoff_doubles_every_thousand_samples_up_to_an_hour(void **state)
{
    struct schedule schedule = {.interval_ns = NS_PER_S, .backoff = true};
    uint64_t due = 0;
    for (int i = 0; i < 1001; i++)
        due = schedule_next(&schedule, due);
    assert_int_equal(due, (999 + 2 * 2) * NS_PER_S);
    for (int i = 0; i < 20000; i++)
        due = schedule_next(&schedule, due);
    assert_int_equal(schedule.interval_ns, 3600 * NS_PER_S);
}

/* The longest stretch that a kill could lose, over a minute of samples. */
static uint64_t longest_loss_ns(uint64_t interval_ns)
{
    char path[] = "/tmp/mb-recording.XXXXXX";
    int fd = mkstemp(path);
    struct recording_writer *writer;
    struct error err;
    assert_true(fd >= 0);
    assert_ok(
        recording_create(&(struct recording_target){path}, &(struct sampling){0}, &writer, &err),
        &err);
    unlink(path);
    uint64_t written_ns = 0, longest_ns = 0;
    struct stat before, after;
    for (uint64_t now = 0; now < 60 * NS_PER_S; now += interval_ns) {
        struct watch_tick tick = {&(struct snapshot){0}, NULL, now, now + interval_ns};
        longest_ns = now - written_ns > longest_ns ? now - written_ns : longest_ns;
        assert_int_equal(fstat(fd, &before), 0);
        assert_ok(recording_write(writer, &tick, &err), &err);
        assert_int_equal(fstat(fd, &after), 0);
        written_ns = after.st_size > before.st_size ? now : written_ns;
    }
    assert_ok(recording_finish(writer, &err), &err);
    close(fd);
    return longest_ns;
}

static void a_recording_is_never_more_than_a_second_behind(void **state)
{
    assert_int_equal(longest_loss_ns(100 * MS), 1000 * MS);
    assert_int_equal(longest_loss_ns(300 * MS), 900 * MS);
    assert_int_equal(longest_loss_ns(900 * MS), 900 * MS);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static void assert_beneath(const char *name, const char *expected)
{
    json_t *names = disk_stack_beneath("class", name);
    char *text = json_dumps(names, JSON_COMPACT);
    assert_string_equal(text, expected);
    free(text);
    json_decref(names);
}

static void volumes_partitions_and_paths_are_traced_to_their_disks(void **state)
{
    static const char *const marks[] = {"sda/sda2/partition/", "class/dm-0/slaves/sda2/",
                                        "class/dm-1/slaves/dm-0/", "cciss!c0d0/p1/partition/"};
    char root[] = "/tmp/mb-sysfs.XXXXXX";
    struct error err;
    assert_true(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char *path = alloc_printf("%sx", marks[i]);
        assert_ok(file_make_parents(path, &err), &err);
        free(path);
    }
    assert_int_equal(symlink("../sda/sda2", "class/sda2"), 0);
    assert_int_equal(symlink("../cciss!c0d0/p1", "class/cciss!c0d0p1"), 0);

    assert_beneath("sda", "[]");
    assert_beneath("sda2", "[\"sda\"]");
    assert_beneath("dm-1", "[\"dm-0\",\"sda2\",\"sda\"]");
    assert_beneath("cciss/c0d0p1", "[\"cciss/c0d0\"]");
    assert_beneath("nvme10c3n2", "[\"nvme10n2\"]");
    assert_beneath("nvme10n2", "[]");
    assert_true(chdir("/") == 0 && nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static void interfaces_are_sorted_into_layers(void **state)
{
    static const struct {
        const char *name, *type, *link, *entries[2];
        enum net_layer layer;
    } interfaces[] = {
        {"lo", "772", "2", {0}, LAYER_LOOPBACK},
        {"member", "1", "2", {"device", "master"}, LAYER_PHYSICAL},
        {"function", "1", "2", {"device", "master/device"}, LAYER_STACKED},
        {"switch_port", "1", "9", {"device"}, LAYER_STACKED},
        {"uplink", "1", "2", {"lower_member"}, LAYER_STACKED},
        {"vpn", "65534", "2", {0}, LAYER_STACKED},
        {"port", "1", "9", {"master"}, LAYER_PORT},
        {"eth0", "1", "9", {0}, LAYER_VIRTUAL},
    };
    char root[] = "/tmp/mb-sysfs.XXXXXX";
    struct error err;
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < COUNT_OF(interfaces); i++) {
        const char *files[][2] = {{"type", interfaces[i].type},
                                  {"ifindex", "2"},
                                  {"iflink", interfaces[i].link},
                                  {interfaces[i].entries[0], ""},
                                  {interfaces[i].entries[1], ""}};
        for (size_t f = 0; f < COUNT_OF(files) && files[f][0]; f++) {
            char *path = alloc_printf("%s/%s/%s", root, interfaces[i].name, files[f][0]);
            assert_ok(file_make_parents(path, &err), &err);
            FILE *file = fopen(path, "w");
            assert_true(file && fputs(files[f][1], file) >= 0 && fclose(file) == 0);
            free(path);
        }
        assert_int_equal(net_stack_layer(root, interfaces[i].name), interfaces[i].layer);
    }
    assert_true(net_stack_layer(root, "elsewhere") == RAW_MISSING);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interfaces_are_sorted_into_layers),
        cmocka_unit_test(lateness_never_adds_up),
        cmocka_unit_test(missed_turns_are_skipped_not_crowded),
        cmocka_unit_test(the_last_sample_is_at_the_timeout),
        cmocka_unit_test(backoff_doubles_every_thousand_samples_up_to_an_hour),
        cmocka_unit_test(a_recording_is_never_more_than_a_second_behind),
        cmocka_unit_test(volumes_partitions_and_paths_are_traced_to_their_disks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
