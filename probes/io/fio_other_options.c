/* The options of fio that do not reach a job: those that can be ignored, and those that mb lacks.
 */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "probes/io/fio_options.h"

/* Each list is of words with a space between them. In NAME=VALUE, the option asks for nothing when
 * it has that value, and is then accepted without a remark. */
static const struct family {
    const char *names;
    bool refuses;
    const char *remark; /* follows the option's name; NULL for none */
} families[] = {
    /* What mb does in any case, or what makes no difference to it. */
    {"description thread unlink unique_filename create_serialize create_fsync softrandommap "
     "exitall_on_error fixedbufs registerfiles nonvectored refill_buffers scramble_buffers "
     "verify_state_save verify_fatal verify_dump iodepth_batch iodepth_batch_submit "
     "iodepth_batch_complete_max"},

    {"write_bw_log write_lat_log write_iops_log write_hist_log write_iolog per_job_logs "
     "log_entries log_avg_msec log_hist_msec log_hist_coarseness log_max_value log_window_value "
     "log_offset log_prio log_issue_time log_compression log_compression_cpus "
     "log_store_compressed log_unix_epoch log_alternate_epoch log_alternate_epoch_clock_id "
     "bwavgtime iopsavgtime clat_percentiles lat_percentiles slat_percentiles percentile_list "
     "block_error_percentiles significant_figures unit_base unified_rw_reporting stats disk_util "
     "gtod_reduce disable_lat disable_clat disable_slat disable_bw disable_bw_measurement "
     "error_dump job_start_clock_id comm",
     false, "changes only fio's output, and is ignored"},
    {"clocksource gtod_cpu mem iomem mem_align=0 iomem_align=0 hugepage-size userspace_reap "
     "sqthread_poll_cpu rate_cycle ratecycle verify_interval verify_offset verify_async "
     "verify_async_cpus",
     false, "tunes only fio itself, and is ignored"},
    {"iodepth_batch_complete=1 iodepth_batch_complete_min=1", false,
     "is ignored: mb keeps the queue full, and submits and reaps all that is ready"},
    {"randrepeat=1 allrandrepeat=1", false,
     "is ignored: mb draws the same offsets in each run, unless it gets another --seed"},
    {"cpus_allowed_policy=split", false, "is ignored: mb pins each thread to one of the CPUs"},
    {"allow_mounted_write=0", false, "is ignored: mb never writes to a device that is in use"},

    {"exec_prerun exec_postrun program arguments", true,
     "would start a program, which mb never does for a job file; run it yourself"},
    {"rate_min=0 ratemin=0 rate_iops_min=0 max_latency=0", true,
     "is not supported; mb checks a limit after the run, as in --expect 'iops>10k'"},
    {"latency_target=0 latency_window latency_percentile latency_run=0", true,
     "is not supported; mb io --sweep depth shows the latency at each depth"},
    {"read_iolog read_iolog_chunked replay_no_stall replay_redirect replay_scale replay_align "
     "replay_time_scale replay_skip merge_blktrace_file merge_blktrace_scalars "
     "merge_blktrace_iters",
     true, "is not supported in a job file; mb io --replay takes a dump of blktrace"},
    {"wait_for", true, "is not supported; stonewall waits for all earlier jobs"},
    {"cpumask numa_cpu_nodes numa_mem_policy", true, "is not supported; use cpus_allowed"},
    {"nice=0 prio prioclass=0 priohint=0 cgroup cgroup_weight cgroup_nodelete uid gid ioscheduler",
     true, "is not supported; set it before you start mb"},
    {"zero_buffers=0 buffer_pattern buffer_compress_percentage=0 buffer_compress_chunk "
     "dedupe_percentage=0 dedupe_mode dedupe_working_set_percentage dedupe_global=0 "
     "verify_pattern verify_pattern_interval",
     true, "is not supported: mb writes only random data"},
    {"zonemode=none zonesize=0 zonecapacity=0 zonerange=0 zoneskip=0 read_beyond_wp=0 "
     "max_open_zones=0 job_max_open_zones=0 ignore_zone_limits=0 zone_reset_threshold "
     "zone_reset_frequency recover_zbd_write_error=0 write_zone_remainder=0",
     true, "is not supported: mb has no zoned modes"},
    {"opendir filetype lockfile=none create_only=0 pre_read=0 unlink_each_loop=0 fill_device=0 "
     "fill_fs=0 offset_align=0 rw_sequencer=sequential bs_unaligned=0 blocksize_unaligned=0 "
     "bs_is_seq_rand=0 percentage_sequential random_sequence_stride sprandom=0 spr_num_regions "
     "spr_op spr_cs num_range fadvise_hint=1 write_hint=none write_barrier=0 sync_file_range "
     "end_syncfs=0 atomic=0 serialize_overlap=0 io_submit_mode=inline lockmem=0 ramp_size=0 "
     "thinktime_spin=0 thinkcycles=0 thinktime_blocks_type=complete thinktime_iotime=0 "
     "rate_ignore_thinktime=0 exit_what=group ignore_error profile flow=0 flow_id flow_sleep "
     "flow_watermark steadystate ss steadystate_duration ss_dur steadystate_ramp_time ss_ramp "
     "steadystate_check_interval ss_interval verify_only=0 verify_backlog=0 verify_backlog_batch "
     "verify_policy verify_state_load=0 verify_write_sequence verify_header_seed "
     "experimental_verify=0 trim_percentage=0 trim_verify_zero trim_backlog trim_backlog_batch "
     "fdp=0 dataplacement=none data_placement=none plid_select fdp_pli_select plids fdp_pli "
     "dp_scheme cmdprio cmdprio_class cmdprio_hint cmdprio_percentage=0 cmdprio_bssplit "
     "hipri_percentage nowait=0 uncached=0 force_async=0 libaio_vectored=0",
     true, "would change the load in a way that mb does not support"},
};

static bool is_listed(const struct family *family, const struct fio_line *line, bool *is_harmless,
                      struct suggestion *suggestion, struct label *nearest)
{
    for (const char *at = family->names; *at; at += strspn(at, " ")) {
        struct label word = label_printf("%.*s", (int)strcspn(at, " "), at);
        at += strcspn(at, " ");
        char *harmless = word.s;
        const char *name = strsep(&harmless, "=");
        if (strcmp(name, line->name) == 0) {
            *is_harmless = harmless && strcmp(harmless, line->value ? line->value : "1") == 0;
            return true;
        }
        suggestion_offer(suggestion, name);
        if (suggestion->best == name) {
            *nearest = word;
            suggestion->best = nearest->s;
        }
    }
    return false;
}

void fio_judge_other_option(struct fio_file *file, const struct fio_line *line,
                            struct suggestion suggestion)
{
    struct label nearest;
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        bool is_harmless;
        if (!is_listed(family, line, &is_harmless, &suggestion, &nearest))
            continue;
        if (family->remark && !is_harmless)
            (family->refuses ? fio_refuse : fio_note)(file, line, "%s %s", line->name,
                                                      family->remark);
        return;
    }
    if (suggestion.best)
        fio_refuse(file, line, "%s is not an option that mb knows; did you mean %s?", line->name,
                   suggestion.best);
    else
        fio_refuse(file, line, "%.60s is unknown, or belongs to an engine that mb does not have",
                   line->name);
}
