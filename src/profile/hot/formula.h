/* The address of a memory access, as a formula over the registers of a sample taken near it. An
 * instruction may overwrite its own address, as mov (%rax),%rax does. Then the formula redoes the
 * arithmetic that led to it, or else follows the loop round to the next address. */
#ifndef MB_PROFILE_HOT_FORMULA_H
#define MB_PROFILE_HOT_FORMULA_H

#include "profile/hot/listing.h"
#include "profile/hot_code.h"

/* All zeros is a formula that gives no address. */
struct address_formula {
    struct term *terms; /* each uses only earlier ones, and the last is the address */
    int count;
};

/* For the instruction at `access`, from a sample whose next instruction is at `sampled`. The two
 * are the same, or the access comes just before, with at most a branch between them. */
struct address_formula formula_for_this_time(const struct listing *listing, int access,
                                             int sampled);
/* For the next time that control gets from `sampled` to `access`. */
struct address_formula formula_for_next_time(const struct listing *listing, int access,
                                             int sampled);
/* For this time, if control came one of the several ways that it can. The address may be false. */
struct address_formula formula_by_guessing(const struct listing *listing, int access, int sampled);
/* For the start of the array that it indexes, where the index is lost. */
struct address_formula formula_for_array(const struct listing *listing, int access, int sampled);
void formula_free(struct address_formula *formula);

/* `bias` is where the module is loaded. `read_late` says that the address depends on the process's
 * memory as it is now, some time after the sample. */
bool formula_evaluate(struct address_formula *formula, const struct user_sample *sample,
                      uint64_t bias, uint64_t *address, bool *read_late);

bool same_place(const struct instruction *a, const struct instruction *b);
/* How far an access moves on each time round its loop; 0 if that is not a constant. */
int64_t stride_in_loop(const struct listing *listing, struct loop loop, int access);

#endif
