#include "agent/wrap/exec/oom.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/buffer.h"

/* Gives what follows `mark` in the first line that has it. A line is taken to begin with a LF. */
static bool find_line(const char *path, const char *mark, char rest[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    char line[PATH_MAX] = "\n";
    const char *found = NULL;
    while (file && !found && fgets(line + 1, sizeof line - 1, file))
        found = strstr(line, mark);
    if (found) {
        found += strlen(mark);
        snprintf(rest, PATH_MAX, "%.*s", (int)strcspn(found, "\n"), found);
    }
    if (file)
        fclose(file);
    return found;
}

int64_t tl_oom_kills(const char *root)
{
    static const struct {
        const char *mark, *mount, *file;
    } versions[] = {{":memory:", "/memory", "memory.oom_control"}, {"\n0::", "", "memory.events"}};
    for (size_t i = 0; i < TL_COUNT(versions); i++) {
        char path[PATH_MAX], group[PATH_MAX], count[PATH_MAX];
        snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
        if (!find_line(path, versions[i].mark, group))
            continue;
        snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root, versions[i].mount, group,
                 versions[i].file);
        if (find_line(path, "\noom_kill ", count))
            return strtoll(count, NULL, 10);
    }
    return -1;
}
