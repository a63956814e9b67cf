/* local_time.h - the store's times, in nanoseconds since 1970, as the user's clock has them. */
#ifndef TL_ROWS_LOCAL_TIME_H
#define TL_ROWS_LOCAL_TIME_H

#include "proto/rows/batch.h"

/* In microseconds, with the offset that the user's zone had then. */
tl_zoned tl_local_time(int64_t time);

/* Reads a duration such as `90m`, `1h30m` or `2 days`. */
bool tl_duration_parse(const char *text, long double *seconds);

/* Reads `today`, `yesterday`, an age such as `90m`, `2h` or `3 days ago`, or a date with an
 * optional time and offset. Returns 0, or -EINVAL with the forms there are. */
int tl_local_time_parse(const char *text, int64_t now, int64_t *time, tl_error *error);

#endif
