/* Tells the waits that hold a program up from those that do not. */
#ifndef MB_PROFILE_HOLDUPS_H
#define MB_PROFILE_HOLDUPS_H

#include "profile/timesheet.h"

struct window window_of(const struct timesheet *sheet);

/* How much of a thread's blocked time since it was last shared out counts, if it was spent here. */
struct claim {
    enum wait_kind kind;
    enum wait_rank rank;
    double ns;
};
struct claim claim_of(const struct timesheet *sheet, const struct window *window,
                      const struct thread *thread, const struct observation *observation,
                      bool last);

/* Sets `held_up`. */
void holdups_decide(struct timesheet *sheet);

#endif
