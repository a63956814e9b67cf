/* time_text.h - dates, times and timestamps as ISO 8601 text, and in other spellings. */
#ifndef TL_VALUE_TIME_TEXT_H
#define TL_VALUE_TIME_TEXT_H

#include "proto/value/value.h"

#define TL_MOMENT_SCALE 9

/* A value of any of the four types, with room for all of them. */
typedef struct {
    tl_int128 nanoseconds; /* on its own clock, since 1970 or, without a date, since midnight */
    int offset_minutes;
    bool has_date, has_zone;
} tl_moment;

/* An offset of a day or more is no zone's, and gives way to UTC. */
tl_moment tl_moment_of(tl_type type, int scale, const tl_value *value);

/* Nanoseconds since 1970-01-01T00:00Z. One without a zone counts as UTC. */
static inline tl_int128 tl_moment_instant(const tl_moment *self)
{
    return self->nanoseconds - self->offset_minutes * INT64_C(60000000000);
}

/* Rounds down to the type's unit. Returns false if the type does not reach that far. */
bool tl_moment_store(const tl_moment *self, tl_type type, int scale, tl_value *value);

/* Returns 0, -EINVAL, or -ERANGE for a part of a nanosecond. */
int tl_moment_parse(tl_span text, tl_moment *moment);

typedef struct {
    tl_moment moment;
    int places; /* of its seconds */
    bool has_clock;
    bool year_last; /* as in 03/04/2026, so that `month_first` matters; set even on failure */
} tl_written_moment;

/* Reads a date, with or without a time and a zone, as any database or library writes it. The text
 * has no blanks round it. */
bool tl_written_moment_read(tl_span text, bool month_first, tl_written_moment *written);

/* These two are value_text.h's, for the four types. The first returns the end of the text. */
char *tl_time_put(char *out, tl_type type, int scale, const tl_value *value);
int tl_time_parse(tl_type type, int scale, tl_span text, tl_value *value);

#endif
