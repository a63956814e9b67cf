/* moment.h - times as the user's own clock shows them. The store's are nanoseconds since 1970. */
#ifndef TL_MOMENT_H
#define TL_MOMENT_H

#include "proto/batch.h"

/* In microseconds, with the offset that the user's zone had then. */
tl_zoned tl_moment_local(int64_t time);

/* Reads `today`, `yesterday`, an age such as `90m`, `2h` or `3 days ago`, or a date with an
 * optional time and offset. Returns 0, or -EINVAL with the forms there are. */
int tl_moment_parse(const char *text, int64_t now, int64_t *time, tl_error *error);

#endif
