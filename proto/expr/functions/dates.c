/* The date functions. A week starts on Sunday, and week 1 holds the first of January. */
#include <time.h>

#include "proto/base/names.h"
#include "proto/expr/cast.h"
#include "proto/expr/number.h"
#include "proto/value/calendar.h"

#define NS_SECOND INT64_C(1000000000)
#define NS_DAY    (TL_DAY_SECONDS * NS_SECOND)

enum { CLOCK_SCALE = 3, TEXT_SCALE = 7, SUNDAY_TO_1970 = 4 };

enum { YEAR, QUARTER, MONTH, DAY_OF_YEAR, DAY, WEEK, WEEKDAY, HOUR, MINUTE, SECOND, MILLISECOND };

/* One step is so many months, or so many nanoseconds. */
static const struct {
    const char *names[3];
    int months;
    int64_t nanoseconds;
} parts[] = {
    [YEAR] = {{"year", "yy", "yyyy"}, 12},
    [QUARTER] = {{"quarter", "qq", "q"}, 3},
    [MONTH] = {{"month", "mm", "m"}, 1},
    [DAY_OF_YEAR] = {{"dayofyear", "dy", "y"}, 0, NS_DAY},
    [DAY] = {{"day", "dd", "d"}, 0, NS_DAY},
    [WEEK] = {{"week", "wk", "ww"}, 0, 7 * NS_DAY},
    [WEEKDAY] = {{"weekday", "dw", "w"}, 0, NS_DAY},
    [HOUR] = {{"hour", "hh"}, 0, 3600 * NS_SECOND},
    [MINUTE] = {{"minute", "mi", "n"}, 0, 60 * NS_SECOND},
    [SECOND] = {{"second", "ss", "s"}, 0, NS_SECOND},
    [MILLISECOND] = {{"millisecond", "ms"}, 0, NS_SECOND / 1000},
};

static bool bind_part(tl_tree *tree, tl_expr_node *node)
{
    const tl_expr_node *word = node->arguments[0];
    if (word->kind != TL_NODE_LITERAL || word->literal.null)
        return tl_tree_fail(tree, word->source.data,
                            "the part of a date is a word in quotes, such as \"day\"");
    tl_nearest nearest = {.wanted = word->literal.text.data};
    for (size_t part = 0; part < TL_COUNT(parts); part++) {
        node->detail = (int64_t)part;
        for (size_t i = 0; i < TL_COUNT(parts[part].names) && parts[part].names[i]; i++)
            if (tl_name_equal(parts[part].names[i], nearest.wanted))
                return true;
        tl_nearest_offer(&nearest, parts[part].names[0]);
    }
    tl_error error;
    tl_nearest_explain(&nearest, "part of a date", &error);
    return tl_tree_fail(tree, word->source.data, "%s", error.text);
}

/* YEAR, MONTH and DAY are DATEPART with the part built in. */
static bool bind_own_part(tl_tree *tree, tl_expr_node *node)
{
    (void)tree;
    node->detail = node->function->variant;
    return true;
}

static const char *read_moment(const tl_expr_call *call, size_t index, tl_moment *moment)
{
    const char *reason = tl_expr_call_moment(call, index, moment);
    return reason || moment->has_date || call->node->detail >= HOUR ? reason
                                                                    : "the time has no date";
}

static int64_t days_of(tl_int128 nanoseconds)
{
    return (int64_t)tl_floor_divide(nanoseconds, NS_DAY);
}

/* How many boundaries of a part lie between a fixed day and this time. */
static tl_int128 steps_to(int64_t part, tl_int128 nanoseconds)
{
    if (!parts[part].months)
        return tl_floor_divide(nanoseconds + SUNDAY_TO_1970 * NS_DAY, parts[part].nanoseconds);
    tl_date date = tl_date_of_days(days_of(nanoseconds));
    return tl_floor_divide(date.year * 12 + date.month - 1, parts[part].months);
}

static int64_t wrapped(tl_int128 value, int64_t count)
{
    return (int64_t)(value - tl_floor_divide(value, count) * count);
}

static int64_t part_of(int64_t part, tl_int128 nanoseconds)
{
    if (part >= HOUR)
        return wrapped(steps_to(part, nanoseconds), part == HOUR          ? 24
                                                    : part == MILLISECOND ? 1000
                                                                          : 60);
    tl_date date = tl_date_of_days(days_of(nanoseconds));
    switch (part) {
    case YEAR:
        return date.year;
    case QUARTER:
        return (date.month + 2) / 3;
    case MONTH:
        return date.month;
    case DAY:
        return date.day;
    case WEEKDAY:
        return wrapped(steps_to(part, nanoseconds), 7) + 1;
    default: {
        tl_int128 new_year = (tl_int128)tl_days_of_date((tl_date){date.year, 1, 1}) * NS_DAY;
        return (int64_t)(steps_to(part, nanoseconds) - steps_to(part, new_year)) + 1;
    }
    }
}

static const char *part_row(tl_expr_call *call)
{
    tl_moment moment;
    const char *reason = read_moment(call, call->node->count - 1, &moment);
    if (!reason)
        call->result.integer = part_of(call->node->detail, moment.nanoseconds);
    return reason;
}

static const char *difference_row(tl_expr_call *call)
{
    tl_moment from, to;
    const char *reason;
    if ((reason = read_moment(call, 1, &from)) || (reason = read_moment(call, 2, &to)))
        return reason;
    if (from.has_date != to.has_date)
        return "one time has a date and the other has none";
    int64_t part = call->node->detail;
    return tl_expr_call_give_exact(call, (tl_exact){steps_to(part, tl_moment_instant(&to)) -
                                                    steps_to(part, tl_moment_instant(&from))});
}

/* A day that the new month lacks becomes its last. */
static bool add_months(tl_moment *moment, tl_int128 count)
{
    int64_t days = days_of(moment->nanoseconds);
    tl_int128 months = steps_to(MONTH, moment->nanoseconds) + count;
    if (tl_magnitude(months) > (tl_uint128)1 << 48) /* past every type */
        return false;
    tl_date date = {(int64_t)tl_floor_divide(months, 12), (int)wrapped(months, 12) + 1,
                    tl_date_of_days(days).day};
    int last = tl_days_in_month(date.year, date.month);
    date.day = date.day < last ? date.day : last;
    moment->nanoseconds += (tl_int128)(tl_days_of_date(date) - days) * NS_DAY;
    return true;
}

static const char *add_row(tl_expr_call *call)
{
    const tl_expr_node *node = call->node;
    tl_moment moment;
    const char *reason = read_moment(call, 2, &moment);
    if (reason)
        return reason;
    if (!moment.has_date && node->type != TL_TIME)
        return "the time has no date; cast it with (DT_DBTIME)";
    if (moment.has_zone && node->type != TL_TIMESTAMPTZ)
        return "the zone would be lost; cast the text with (DT_DBTIMESTAMPOFFSET,7)";
    tl_int128 count = call->arguments[1].integer;
    moment.nanoseconds += count * parts[node->detail].nanoseconds;
    if (parts[node->detail].months && !add_months(&moment, count * parts[node->detail].months))
        return tl_overflows;
    if (node->type == TL_TIME)
        moment.nanoseconds = wrapped(moment.nanoseconds, NS_DAY);
    return tl_moment_store(&moment, node->type, node->scale, &call->result) ? NULL : tl_overflows;
}

static bool bind_add(tl_tree *tree, tl_expr_node *node)
{
    const tl_expr_node *from = node->arguments[2];
    if (from->type == TL_TIME || from->type == TL_TIMESTAMPTZ)
        node->type = from->type;
    node->scale = from->type == TL_TEXT       ? TEXT_SCALE
                  : from->scale > CLOCK_SCALE ? from->scale
                                              : CLOCK_SCALE;
    return bind_part(tree, node);
}

/* The variant is true for the local time. */
static const char *now_row(tl_expr_call *call)
{
    struct timespec now;
    struct tm local;
    clock_gettime(CLOCK_REALTIME, &now);
    if (call->node->function->variant && localtime_r(&now.tv_sec, &local))
        now.tv_sec += local.tm_gmtoff;
    call->result.integer = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return NULL;
}

static bool bind_now(tl_tree *tree, tl_expr_node *node)
{
    (void)tree;
    node->scale = CLOCK_SCALE;
    return true;
}

const tl_function tl_date_functions[] = {
    {"GETDATE", "", TL_TIMESTAMP, now_row, bind_now, .variant = true},
    {"GETUTCDATE", "", TL_TIMESTAMP, now_row, bind_now, .variant = false},
    {"YEAR", "d", TL_INT, part_row, bind_own_part, .variant = YEAR},
    {"MONTH", "d", TL_INT, part_row, bind_own_part, .variant = MONTH},
    {"DAY", "d", TL_INT, part_row, bind_own_part, .variant = DAY},
    {"DATEPART", "td", TL_INT, part_row, bind_part},
    {"DATEADD", "tid", TL_TIMESTAMP, add_row, bind_add},
    {"DATEDIFF", "tdd", TL_INT, difference_row, bind_part},
    {0},
};
