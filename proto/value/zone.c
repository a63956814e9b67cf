#include "proto/value/zone.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/value/calendar.h"
#include "proto/value/digits.h"

enum { FILE_SIZE_MAX = 16 << 10, HEADER_SIZE = 44, TYPE_SIZE = 6, HOUR = 3600 };

/* "M3.5.0/2": in March, in its last week, on Sunday, at 2:00 by the clock until then. */
typedef struct {
    int month, week, weekday, time;
} yearly_change;

struct tl_zone {
    /* The changes that the file lists, each with the number of a type that holds the offset. */
    size_t count;
    const char *times, *types;
    const uint8_t *type_numbers;
    /* The rule for the years after those. */
    bool has_summer;
    int winter_offset, summer_offset;
    yearly_change spring, autumn;
};

/* ---- Reading ---- */

static uint32_t load_32(const char *bytes)
{
    return be32toh(*(uint32_t *)memcpy(&(uint32_t){0}, bytes, sizeof(uint32_t)));
}

static int64_t load_64(const char *bytes)
{
    return (int64_t)((uint64_t)load_32(bytes) << 32 | load_32(bytes + 4));
}

static size_t size_of_part(const char *header, size_t time_size)
{
    const size_t item_sizes[] = {1, 1, time_size + 4, time_size + 1, TYPE_SIZE, 1};
    size_t size = HEADER_SIZE;
    for (size_t i = 0; i < TL_COUNT(item_sizes); i++)
        size += load_32(header + 20 + 4 * i) * item_sizes[i];
    return size;
}

/* "CET" or "<+0330>". */
static char *past_abbreviation(char *at)
{
    return *at == '<' ? at + strcspn(at, ">") + !!strchr(at, '>')
                      : at + strcspn(at, "+-0123456789,\n");
}

/* "-3:30", in seconds. */
static int take_time(char **at)
{
    int sign = **at == '-' ? -1 : 1, seconds = abs((int16_t)strtol(*at, at, 10)) * HOUR;
    for (int unit = 60; unit && **at == ':'; unit /= 60)
        seconds += (uint8_t)strtol(*at + 1, at, 10) * unit;
    return sign * seconds;
}

static bool take_change(char **at, yearly_change *change)
{
    int *numbers[] = {&change->month, &change->week, &change->weekday};
    if (strncmp(*at, ",M", 2) != 0)
        return false;
    ++*at;
    for (size_t i = 0; i < TL_COUNT(numbers) && **at; i++)
        *numbers[i] = (uint8_t)strtol(*at + 1, at, 10);
    change->time = 2 * HOUR;
    if (**at == '/') {
        ++*at;
        change->time = take_time(at);
    }
    return change->month >= 1 && change->month <= 12;
}

/* "CET-1CEST,M3.5.0,M10.5.0/3", whose offsets count westward. */
static void read_rule(tl_zone *self, char *at)
{
    at = past_abbreviation(at);
    self->winter_offset = -take_time(&at);
    at = past_abbreviation(at);
    self->summer_offset = *at == ',' ? self->winter_offset + HOUR : -take_time(&at);
    self->has_summer = take_change(&at, &self->spring) && take_change(&at, &self->autumn);
}

/* A file has a part with 32-bit times, the same again with 64-bit ones, and a line with the rule.
 */
static bool read_parts(tl_zone *self, char *file, size_t size)
{
    if (size < HEADER_SIZE || memcmp(file, "TZif", 4) != 0 ||
        size_of_part(file, 4) + HEADER_SIZE > size)
        return false;
    char *header = file + size_of_part(file, 4);
    size_t type_count = load_32(header + 36), part_size = size_of_part(header, 8);
    if (type_count == 0 || part_size >= size - (size_t)(header - file))
        return false;
    self->count = load_32(header + 32);
    self->times = header + HEADER_SIZE;
    self->type_numbers = (const uint8_t *)self->times + 8 * self->count;
    self->types = self->times + 9 * self->count;
    for (size_t i = 0; i < self->count; i++)
        if (self->type_numbers[i] >= type_count)
            return false;
    read_rule(self, header + part_size + 1);
    return true;
}

const tl_zone *tl_zone_read(const char *name, tl_arena *arena)
{
    const char *folder = secure_getenv("TZDIR") ?: "/usr/share/zoneinfo";
    const char *path = strstr(name, "..") ? NULL : tl_arena_printf(arena, "%s/%s", folder, name);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    char *file = tl_arena_take(arena, FILE_SIZE_MAX + 1);
    tl_zone *self = tl_arena_array(arena, 1, sizeof *self);
    ssize_t size = file && self ? TEMP_FAILURE_RETRY(read(fd, file, FILE_SIZE_MAX)) : -1;
    close(fd);
    if (size < 0)
        return NULL;
    file[size] = '\0';
    return read_parts(self, file, (size_t)size) ? self : NULL;
}

/* ---- Looking up ---- */

static tl_int128 time_of_change(const yearly_change *change, int64_t year, int offset_before)
{
    enum { WEEKDAY_OF_1970 = 4 };
    int64_t first = tl_days_of_date((tl_date){year, change->month, 1});
    int64_t later = ((change->weekday - WEEKDAY_OF_1970 - first) % 7 + 7) % 7;
    later += 7 * (change->week - 1);
    if (later >= tl_days_in_month(year, change->month))
        later -= 7;
    return (tl_int128)(first + later) * TL_DAY_SECONDS + change->time - offset_before;
}

static int offset_by_rule(const tl_zone *self, int64_t time)
{
    int64_t year = tl_date_of_days((int64_t)tl_floor_divide(time, TL_DAY_SECONDS)).year;
    tl_int128 spring = time_of_change(&self->spring, year, self->winter_offset);
    tl_int128 autumn = time_of_change(&self->autumn, year, self->summer_offset);
    bool is_summer =
        spring < autumn ? time >= spring && time < autumn : time >= spring || time < autumn;
    return is_summer ? self->summer_offset : self->winter_offset;
}

int tl_zone_offset(const tl_zone *self, int64_t time)
{
    size_t passed = 0;
    for (size_t end = self->count; passed < end;) {
        size_t middle = passed + (end - passed) / 2;
        if (load_64(self->times + 8 * middle) <= time)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == self->count && self->has_summer)
        return offset_by_rule(self, time);
    size_t type = passed ? self->type_numbers[passed - 1] : 0;
    return (int32_t)load_32(self->types + TYPE_SIZE * type);
}
