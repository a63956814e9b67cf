/* schedule.h - the five fields of a crontab line, read and timed as Vixie cron does it. */
#ifndef TL_ANSWERS_HEALTH_SCHEDULE_H
#define TL_ANSWERS_HEALTH_SCHEDULE_H

#include <stdbool.h>

#include "proto/value/zone.h"

enum { TL_MINUTES, TL_HOURS, TL_DAYS, TL_MONTHS, TL_WEEKDAYS, TL_SCHEDULE_FIELDS };

typedef struct {
    uint64_t values[TL_SCHEDULE_FIELDS]; /* a bit for each; Sunday is 0 */
    bool starred[TL_SCHEDULE_FIELDS];    /* whether the field begins with a star */
} tl_schedule;

/* A schedule that names no day that exists is refused too. */
int tl_schedule_parse(const char *text, tl_schedule *self, tl_error *error);

/* Returns its first moment after `after`, or 0. Both are seconds since 1970. No zone means UTC.
 *
 * When the clocks change, a schedule with a star in its minute or hour follows them. Any other is
 * due once: at the change if its time is skipped, and the first time if that comes twice. */
int64_t tl_schedule_next(const tl_schedule *self, const tl_zone *zone, int64_t after);

#endif
