#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/wrap/exec/job.h"
#include "tests/unit/unit.h"

static void put(const char *name, const char *text)
{
    char path[512];
    snprintf(path, sizeof path, "%s/%s", unit_folder(), name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

UNIT_TEST(kills_are_read_from_either_version_of_control_groups)
{
    ck_assert_int_eq(tl_oom_kills(unit_folder()), -1);
    put("proc/self/cgroup", "0::/cron/job\n");
    put("sys/fs/cgroup/cron/job/memory.events", "max 9\noom 5\noom_kill 2\noom_group_kill 7\n");
    ck_assert_int_eq(tl_oom_kills(unit_folder()), 2);
    put("proc/self/cgroup", "4:memory:/old\n0::/\n");
    put("sys/fs/cgroup/memory/old/memory.oom_control", "oom_kill_disable 0\noom_kill 3\n");
    ck_assert_int_eq(tl_oom_kills(unit_folder()), 3);
}
