#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "proto/wire/config_file.h"
#include "proto/wire/sharing.h"

static const struct argp_option options[] = {
    {"off", 0, NULL, 0, "Stop sharing the home"},
    {0},
};

static const struct argp argp = {
    options, NULL, "[GROUP]",
    "Let a Unix group read this home's runs, logs and rows, and change nothing. With no GROUP, "
    "show who may read it.\v"
    "Examples:\n  tapline share data-team\n  tapline share --off"};

/* A group is a name or, as for chgrp, a number. */
static int find_group(const char *name, gid_t *group, tl_error *error)
{
    const struct group *entry = getgrnam(name);
    unsigned long long number = strtoull(name, NULL, 10);
    if (!entry && (!*name || name[strspn(name, "0123456789")] || number >= (gid_t)-1))
        return tl_fail(error, -ENOENT, "there is no group '%s'; `getent group` lists them", name);
    *group = entry ? entry->gr_gid : (gid_t)number;
    if (geteuid() != 0 && getegid() != *group && !group_member(*group))
        return tl_fail(error, -EPERM,
                       "you are not in the group '%s'; join it and log in again, or have root "
                       "run this with --home",
                       name);
    return 0;
}

static void warn_of_closed_folders(const tl_home *home, gid_t group)
{
    char *path = realpath(home->path, NULL);
    for (char *slash; path && (slash = strrchr(path, '/')) > path;) {
        *slash = '\0';
        struct stat about;
        if (stat(path, &about) == 0 &&
            !(about.st_mode & (about.st_gid == group ? S_IXGRP : S_IXOTH)))
            tl_say("the folder %s keeps the group out; let it through with `chmod %c+x`, or move "
                   "the home",
                   path, about.st_gid == group ? 'g' : 'o');
    }
    free(path);
}

static int show(const tl_home *home, tl_error *error)
{
    gid_t group;
    if (eaccess(home->path, X_OK) < 0 && errno != ENOENT)
        return tl_fail_errno(error, "cannot read %s", home->path);
    if (!tl_home_is_shared(home, &group)) {
        printf("%s is not shared\n", home->path);
        return 0;
    }
    const struct group *entry = getgrgid(group);
    if (entry)
        printf("%s can be read by the group %s\n", home->path, entry->gr_name);
    else
        printf("%s can be read by the group %u\n", home->path, group);
    warn_of_closed_folders(home, group);
    return 0;
}

/* The collector is asked first, since members can neither make a store nor empty the spool. */
static int share(const tl_home *home, const char *name, tl_error *error)
{
    gid_t group = 0;
    tl_reader reading = {0};
    int result = tl_home_check_writable(home, error) ?: find_group(name, &group, error);
    result = result ?: tl_reader_open_caught_up(&reading, error);
    tl_reader_close(&reading);
    result = result ?: tl_home_share(home, group, error);
    if (result == 0)
        tl_say("members find it with --home, or by the line `home = %s` in " TL_SYSTEM_CONFIG,
               home->path);
    return result;
}

static int take_back(const tl_home *home, tl_error *error)
{
    if (!tl_home_is_shared(home, &(gid_t){0}))
        return 0;
    return tl_home_check_writable(home, error) ?: tl_home_unshare(home, error);
}

static int command_main(tl_params *params)
{
    const char *group = tl_option_word(params, 0, NULL);
    bool off = tl_param_flag(params, "off");
    tl_refuse_if(params, off && group, "--off takes no group");
    tl_options_end(params);

    tl_error error;
    tl_home home;
    int result = tl_home_find(&home, &error);
    if (result == 0 && (group || off))
        result = off ? take_back(&home, &error) : share(&home, group, &error);
    return tl_exit_status(result ?: show(&home, &error), &error);
}

const tl_command tl_command_share = {"share", "Let a group read this home", TL_GROUP_OPERATING,
                                     &argp, command_main};
