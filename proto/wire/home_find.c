/* Decides which folder is the home. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/names.h"
#include "proto/wire/config_file.h"
#include "proto/wire/home.h"

typedef struct {
    tl_home *home;
    int result; /* 1 once a line has named the home */
} home_setting;

static int read_home_setting(void *context, const char *name, char *value, tl_error *error)
{
    home_setting *self = context;
    if (!value || !tl_name_equal(name, "home"))
        return 0;
    size_t size = strlen(value);
    while (size && strchr(" \t", value[size - 1]))
        size--;
    bool quoted = size > 1 && value[0] == '"' && value[size - 1] == '"';
    value[size - quoted] = '\0';
    value += quoted;
    int result =
        value[0] == '/'
            ? tl_home_name(self->home, "", value, error)
            : tl_fail(error, -EINVAL, "home takes a folder's whole path, as in /var/lib/tapline");
    self->result = result ?: 1;
    return result;
}

static int find_home(tl_home *self, tl_error *error)
{
    char scratch[PATH_MAX];
    const char *chosen = secure_getenv("TAPLINE_HOME");
    if (chosen && chosen[0] == '/')
        return tl_home_name(self, "", chosen, error);
    if (chosen && chosen[0]) {
        if (!getcwd(scratch, sizeof scratch))
            return tl_fail_errno(error, "cannot find TAPLINE_HOME, which is a relative path");
        return tl_home_name(self, scratch, chosen, error);
    }
    /* A file's other mistakes are for the recorder to report, and it needs a home to do that. */
    home_setting setting = {self};
    tl_error mistake;
    (void)tl_config_files_read(read_home_setting, &setting, &mistake);
    if (setting.result)
        return setting.result < 0 ? tl_fail(error, setting.result, "%s", mistake.text) : 0;
    return tl_home_find_xdg(self, "XDG_STATE_HOME", ".local/state/tapline", error);
}

int tl_home_find(tl_home *self, tl_error *error)
{
    /* SQLite opens no file whose path, with its journal's ending, is over 512 bytes. */
    enum { LONGEST = 480 };
    int result = find_home(self, error);
    if (result == 0 && strlen(self->path) > LONGEST)
        return tl_fail(error, -ENAMETOOLONG,
                       "the home's path is too long, at over %d bytes; set TAPLINE_HOME", LONGEST);
    return result;
}
