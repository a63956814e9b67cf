#include "agent/wrap/exec/search_path.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/hash.h"
#include "proto/wire/home.h"

/* Where shells look when there is no PATH. */
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Whether the first `tapline` in these folders is `program`. */
static bool leads_to(const char *folders, const char *program)
{
    while (*folders) {
        int size = (int)strcspn(folders, ":");
        tl_file_name file, real;
        snprintf(file.text, sizeof file.text, "%.*s/tapline", size, folders);
        if (*folders == '/' && access(file.text, X_OK) == 0)
            return realpath(file.text, real.text) && strcmp(real.text, program) == 0;
        folders += size + (folders[size] == ':');
    }
    return false;
}

/* The program's own folder would bring other programs with it, so the home has a folder that holds
 * only a link to it. */
static bool make_link_folder(const char *program, tl_file_name *folder)
{
    tl_home home;
    tl_error error;
    if (tl_home_find(&home, &error) < 0 || tl_home_create(&home, &error) < 0)
        return false;
    uint64_t key = tl_hash(program, strlen(program));
    *folder = tl_home_file(&home, "bin/%016" PRIx64, key);
    (void)mkdir(tl_home_file(&home, "bin").text, 0700);
    (void)mkdir(folder->text, 0700);
    (void)!symlink(program, tl_home_file(&home, "bin/%016" PRIx64 "/tapline", key).text);
    return leads_to(folder->text, program);
}

char *tl_search_path_for_job(void)
{
    const char *given = getenv("PATH");
    tl_file_name program, folder;
    if (!realpath("/proc/self/exe", program.text) || (given && leads_to(given, program.text)))
        return NULL;
    /* With no usable home the job must still run. Put last, the program's folder hides nothing. */
    char *path;
    int size = make_link_folder(program.text, &folder)
                   ? asprintf(&path, "%s:%s", folder.text, given ?: USUAL_PATH)
                   : asprintf(&path, "%s:%s", given ?: USUAL_PATH, dirname(program.text));
    return size < 0 ? NULL : path;
}
