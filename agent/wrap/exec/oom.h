/* oom.h - the kernel's count of the processes that it killed for want of memory. */
#ifndef TL_EXEC_OOM_H
#define TL_EXEC_OOM_H

#include <stdint.h>

/* In this process's control group, ever; or -1 if that cannot be read. /proc and /sys are looked
 * for under `root`. */
int64_t tl_oom_kills(const char *root);

#endif
