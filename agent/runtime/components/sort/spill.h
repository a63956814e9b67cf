/* spill.h - sorted runs of records in a file with no name, and their merge. */
#ifndef TL_RUNTIME_COMPONENTS_SORT_SPILL_H
#define TL_RUNTIME_COMPONENTS_SORT_SPILL_H

#include "agent/runtime/components/sort/radix.h"

typedef struct tl_spill tl_spill;

/* The file is in TMPDIR, else in /var/tmp, since /tmp is often memory. */
int tl_spill_open(tl_spill **spill, tl_error *error);

int tl_spill_add_run(tl_spill *self, const tl_sort_entry *entries, size_t count, tl_error *error);

/* Comes after the last run. The runs share `budget` bytes of buffers; if they are too many for
 * that, they are first merged into fewer. */
int tl_spill_begin_merge(tl_spill *self, size_t budget, tl_error *error);

/* Adds the least record to `out`; of equal ones, the earliest run's. Returns 1, 0 at the end, or a
 * failure. */
int tl_spill_take(tl_spill *self, tl_buffer *out, tl_error *error);

void tl_spill_close(tl_spill *self);

#endif
