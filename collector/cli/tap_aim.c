#include "collector/cli/tap_aim.h"

#include "collector/cli/command.h"
#include "proto/names.h"

/* Whether some path has the tap's text in its name, so that a failure to choose one is no miss. */
static bool fits_any(const tl_package_paths *paths, const Tapline__Tap *tap)
{
    for (size_t i = 0; i < paths->count; i++)
        if (tl_path_matches(&paths->names[i], TL_EVERY_PATH, tap->task) &&
            tl_name_contains(paths->names[i].id_string, tap->path))
            return true;
    return false;
}

/* `path` is left NULL for every path, and for one that is yet to appear. */
static int choose(Tapline__Tap *tap, const tl_package_paths *paths, bool complete,
                  const tl_path_name **path, tl_error *error)
{
    if (strcmp(tap->path, TL_EVERY_PATH) == 0)
        return 0;
    if (!complete && !fits_any(paths, tap)) {
        tl_say("no path '%s' is known yet; the tap waits for one of that name", tap->path);
        return 0;
    }
    int index = tl_path_choose(paths->names, paths->count, tap->path, tap->task, error);
    if (index < 0)
        return index;
    *path = &paths->names[index];
    if (!tl_path_matches(*path, tap->path, NULL))
        tl_say("'%s' is taken to mean %s", tap->path, (*path)->id_string);
    tap->path = (char *)(*path)->id_string;
    return 0;
}

int tl_tap_aim_at_run(tl_tap_options *self, const tl_reading *reading, tl_schema *columns,
                      tl_error *error)
{
    tl_package_paths paths;
    const tl_path_name *path = NULL;
    bool complete = false;
    int result =
        tl_known_paths(reading->store, reading->run, &self->arena, &paths, &complete, error);
    if (result == 0)
        result = choose(&self->tap, &paths, complete, &path, error);
    if (!path)
        return result;
    self->tap.task = (char *)path->package_path;
    const tl_schema *known = &paths.columns[path - paths.names];
    if (columns)
        *columns = *known;
    return known->width ? tl_tap_options_check(self, known, error) : 0;
}

/* The next run may have other columns than any that are known now. A program's may have other tasks
 * too, such as one named for the day. */
int tl_tap_aim_at_next_run(tl_tap_options *self, const tl_package_paths *paths, bool complete,
                           tl_error *error)
{
    const tl_path_name *path = NULL;
    int result = choose(&self->tap, paths, complete, &path, error);
    if (path && complete)
        self->tap.task = (char *)path->package_path;
    return result;
}
