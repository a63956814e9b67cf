#include "agent/lib/spool/control.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

tl_file_name tl_control_folder(const tl_home *home, const char *run)
{
    return tl_home_file(home, "runs/%s", run);
}

static tl_file_name control_file(const tl_home *home, const char *run)
{
    return tl_home_file(home, "runs/%s/control", run);
}

bool tl_control_exists(const tl_home *home, const char *run)
{
    return access(control_file(home, run).text, F_OK) == 0;
}

int tl_control_create(tl_mapping *mapping, const tl_home *home, const char *run)
{
    if (mkdir(tl_control_folder(home, run).text, 0700) < 0 && errno != EEXIST)
        return tl_errno();
    return tl_mapping_create(mapping, control_file(home, run).text, sizeof(tl_control));
}

int tl_control_open(tl_mapping *mapping, const tl_home *home, const char *run)
{
    return tl_mapping_open(mapping, control_file(home, run).text, sizeof(tl_control));
}

const char *tl_loss_reason(int cause)
{
    switch (cause) {
    case -ENOBUFS:
        return "the spool was full, and no collector was emptying it";
    case -ENOSPC:
        return "the disk was nearly full";
    case -ETOOMANYREFS:
        return "too many paths were open at once; close them, or use fewer names";
    case -ENAMETOOLONG:
        return "a task had too long a name, or tasks nested too deep";
    case -E2BIG:
        return "recording stopped at a secret that was too large to keep out";
    case -EFBIG:
        return "a spool file would have passed the limit on the size of files (ulimit -f)";
    case -EMSGSIZE:
        return "a row or record was too large for the spool";
    default:
        return (cause > INT_MIN ? strerrordesc_np(-cause) : NULL) ?: "an unknown fault";
    }
}
