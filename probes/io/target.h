/* A target of mb io: what it is, which bytes of it the run may touch, and opening it. */
#ifndef MB_PROBES_IO_TARGET_H
#define MB_PROBES_IO_TARGET_H

#include <sys/stat.h>

#include "machine/blockdev.h"
#include "probes/io/io.h"

enum io_target_kind {
    TARGET_NONE, /* only a size, for the null engine */
    TARGET_FILE,
    TARGET_DEVICE,
    TARGET_SCRATCH,
};
extern const char *const target_kind_names[];

struct io_target {
    const char *path;
    enum io_target_kind kind;
    int fd;             /* read-only until target_claim; -1 before a scratch file is made */
    struct stat status; /* of a scratch file, its directory's */
    bool has_device;
    struct blockdev device;
    uint64_t size, start, end; /* the range is [start, end) */
    bool grows;                /* it starts empty, and the range is the most that it may reach */
    size_t number;             /* tells its stamps from those of the command's other files */
    uint64_t direct_alignment;
    uint64_t unwritten_bytes; /* of a file's range, just before the run */
};

/* Looks at a target without changing anything. A NULL path gives TARGET_NONE. */
int target_inspect(struct io_target *target, const char *path, const struct io_settings *settings,
                   struct error *err);
/* Two steps of that, for a file that several loads use, each in its own way. */
int target_set_range(struct io_target *target, const struct io_settings *settings,
                     struct error *err);
int target_check_direct(const struct io_target *target, struct error *err);
/* Opens it for writing: a device exclusively, so that nobody can mount it meanwhile. The guards
 * come first (guard.h). For a directory, makes the scratch file, still empty. */
int target_claim(struct io_target *target, struct error *err);
/* A descriptor for one thread, which then shares neither read-ahead state nor a reference count. */
int target_reopen(const struct io_target *target, bool writes, bool direct, struct error *err);
int target_set_direct(int fd, bool direct);
void target_close(struct io_target *target);

/* "/dev/sdb", or "the scratch file in /mnt", for the caller to free. */
char *target_label(const struct io_target *target);
/* Its size now. */
uint64_t target_present_size(int fd);

/* Checks that keep a run from destroying data. None of them changes anything. */

/* Refuses to write to a target that is read-only or in use, or that lacks the user's consent. */
int guard_write(const struct io_target *target, enum io_consent consent, struct error *err);

/* Refuses two targets that are the same bytes, and a dump that lies in a target of writes. */
int guard_overlap(const struct io_target *targets, size_t count, const char *dump_path, bool writes,
                  struct error *err);

#endif
