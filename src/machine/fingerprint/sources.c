/* What a fingerprint reads, by section. */
#include "machine/fingerprint/fingerprint.h"

#include "machine/fingerprint/redact.h"

#define CPUS "/sys/devices/system/cpu/"
#define NODES "/sys/devices/system/node/"
#define MM "/sys/kernel/mm/"

const struct fingerprint_source fingerprint_sources[] = {
    {"cpu", "/proc/cpuinfo", redact_cpuinfo},
    {"cpu", CPUS "{online,offline,isolated,nohz_full,smt/active,smt/control}"},
    {"cpu", CPUS "vulnerabilities/*"},
    {"cpu", CPUS "cpufreq/{boost,policy*/{scaling_driver,"
                 "scaling_governor,scaling_min_freq,scaling_max_freq,cpuinfo_max_freq,"
                 "energy_performance_preference}}"},
    {"cpu", CPUS "*_pstate/*"},
    {"cpu", CPUS "cpuidle/current_*"},
    {"cpu", CPUS "cpu0/cpuidle/state*/{name,latency,disable}"},
    {"topology",
     CPUS "cpu[0-9]*/topology/{physical_package_id,die_id,core_id,thread_siblings_list}"},
    {"topology", CPUS "cpu[0-9]*/cache/index*/{level,type,size,shared_cpu_list}"},
    {"topology", NODES "node[0-9]*/{cpulist,distance,meminfo}"},
    {"memory", "/proc/{meminfo,swaps,buddyinfo,vmstat}"},
    {"memory", MM "transparent_hugepage/{enabled,defrag,shmem_enabled,hpage_pmd_size,khugepaged/*,"
                  "hugepages-*/enabled}"},
    {"memory", MM "{hugepages/*/{nr,free}_hugepages,ksm/run,lru_gen/enabled}"},
    {"memory", "/sys/module/zswap/parameters/*"},
    {"block", "/proc/{partitions,diskstats,mdstat}"},
    {"block", "/sys/block/*/{size,ro,device/{vendor,model,rev,firmware_rev,queue_depth},dm/name,"
              "md/{level,chunk_size}}"},
    {"block", "/sys/block/*/queue/{scheduler,rotational,nr_requests,read_ahead_kb,nomerges,"
              "rq_affinity,io_poll,write_cache,fua,max_sectors_kb,max_hw_sectors_kb,"
              "{logical,physical}_block_size,{minimum,optimal}_io_size,discard_{granularity,"
              "max_bytes},wbt_lat_usec,iostats,zoned}"},
    {"mounts", "/proc/mounts", redact_mounts},
    {"kernel", "/proc/cmdline", redact_kernel_command_line},
    {"kernel", "/proc/{version,interrupts}"},
    {"kernel", "/proc/modules", redact_modules},
    {"kernel", "/etc/os-release"},
    {"kernel", "/proc/irq/*/smp_affinity_list"},
    {"kernel", "/sys/devices/system/clocksource/*/{current,available}_clocksource"},
    {"kernel",
     "/proc/sys/kernel/{osrelease,sched_*,numa_balancing*,perf_event_*,nmi_watchdog,"
     "watchdog,timer_migration,randomize_va_space,io_uring_disabled,threads-max,pid_max}"},
    /* Not all of vm: to read stat_refresh is to run it. */
    {"kernel", "/proc/sys/vm/{dirty*,swappiness,overcommit_*,min_free_kbytes,watermark_*,"
               "zone_reclaim_mode,vfs_cache_pressure,nr_*hugepages,max_map_count,page-cluster,"
               "compaction_proactiveness}"},
    {"kernel", "/proc/sys/fs/{aio-max-nr,file-max,nr_open}"},
    {"network", "/proc/sys/net/core/{[rw]mem_*,somaxconn,netdev_{budget,max_backlog},busy_*,"
                "default_qdisc}"},
    {"network", "/proc/sys/net/ipv4/tcp_{congestion_control,[rw]mem}"},
    {"network", "/sys/class/net/*/{mtu,tx_queue_len,operstate}"},
    {"network", "/sys/bus/{pci,virtio}/devices/*/net/*/speed"},
    {"pci",
     "/sys/bus/pci/devices/*/{uevent,numa_node,local_cpulist,{current,max}_link_{speed,width}}"},
    {"firmware", "/sys/class/dmi/id/{sys_vendor,product_name,board_vendor,board_name,bios_vendor,"
                 "bios_version,bios_date}"},
    {0},
};
