#include "proto/wire/path_match.h"

#include <string.h>

#include "proto/base/id.h"
#include "proto/base/names.h"

enum rule { BY_ID_STRING, BY_SOURCE, BY_PART, RULE_COUNT };
enum { MOST_LISTED = 8 };

static bool same_guid(const char *left, const char *right)
{
    tl_uuid a, b;
    return left && tl_uuid_parse(left, &a) && tl_uuid_parse(right, &b) &&
           strcmp(a.text, b.text) == 0;
}

static bool in_task(const tl_path_name *path, const char *task)
{
    if (!task || !*task)
        return true;
    const char *last = strrchr(path->package_path, '\\');
    return tl_name_equal(path->package_path, task) || (last && tl_name_equal(last + 1, task)) ||
           same_guid(path->task_guid, task);
}

static bool fits(const tl_path_name *path, enum rule rule, const char *wanted, const char *task)
{
    if (!in_task(path, task))
        return false;
    if (rule == BY_ID_STRING)
        return tl_name_equal(path->id_string, wanted);
    if (rule == BY_SOURCE)
        return !path->secondary && tl_name_equal(path->source, wanted);
    return tl_name_contains(path->id_string, wanted);
}

bool tl_path_matches(const tl_path_name *path, const char *wanted, const char *task)
{
    if (strcmp(wanted, TL_EVERY_PATH) == 0)
        return in_task(path, task);
    return fits(path, BY_ID_STRING, wanted, task) || fits(path, BY_SOURCE, wanted, task);
}

static void list_fitting(const tl_path_name *paths, size_t count, enum rule rule,
                         const char *wanted, const char *task, tl_error *error)
{
    size_t fitting = 0;
    for (size_t i = 0; i < count; i++)
        if (fits(&paths[i], rule, wanted, task) && ++fitting <= MOST_LISTED)
            tl_error_append(error, "\n  %s  in %s", paths[i].id_string, paths[i].package_path);
    if (fitting > MOST_LISTED)
        tl_error_append(error, "\n  and %zu more, which `tapline paths` lists",
                        fitting - MOST_LISTED);
}

static void explain_miss(const tl_path_name *paths, size_t count, const char *wanted,
                         const char *task, tl_error *error)
{
    tl_nearest nearest = {.wanted = wanted};
    for (size_t i = 0; i < count; i++) {
        tl_nearest_offer(&nearest, paths[i].source);
        tl_nearest_offer(&nearest, paths[i].id_string);
    }
    tl_error_set(error, "there is no path '%s'", wanted);
    if (task && *task)
        tl_error_append(error, " in the task '%s'", task);
    if (nearest.best)
        tl_error_append(error, "; the nearest is '%s'. The paths are:", nearest.best);
    else
        tl_error_append(error, ", nor any other");
    list_fitting(paths, count, BY_PART, "", NULL, error);
}

int tl_path_choose(const tl_path_name *paths, size_t count, const char *wanted, const char *task,
                   tl_error *error)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        size_t fitting = 0, found = 0;
        for (size_t i = 0; i < count; i++)
            if (fits(&paths[i], rule, wanted, task)) {
                fitting++;
                found = i;
            }
        if (fitting == 1)
            return (int)found;
        if (fitting > 1) {
            tl_error_set(
                error,
                "'%s' could be any of these paths; name one in full, or add --task:", wanted);
            list_fitting(paths, count, rule, wanted, task, error);
            return -ENOENT;
        }
    }
    explain_miss(paths, count, wanted, task, error);
    return -ENOENT;
}
