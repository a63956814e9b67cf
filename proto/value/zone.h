/* zone.h - the offsets of a named time zone, from the system's TZif file (RFC 8536).
 *
 * libc knows only the zone in TZ, which belongs to the job, and ICU is too heavy a guest. */
#ifndef TL_VALUE_ZONE_H
#define TL_VALUE_ZONE_H

#include <stdint.h>

#include "proto/base/arena.h"

typedef struct tl_zone tl_zone;

/* Reads a zone such as "Europe/Paris". NULL if the system has none of that name. */
const tl_zone *tl_zone_read(const char *name, tl_arena *arena);

/* Seconds east of UTC, at a time in seconds since 1970. */
int tl_zone_offset(const tl_zone *self, int64_t time);

#endif
