/* sharing.h - lets a Unix group read a home.
 *
 * The kernel enforces it. The group may read the store, see whether a collector runs and list the
 * spool, and may write nothing. So a member never talks to the collector. */
#ifndef TL_WIRE_SHARING_H
#define TL_WIRE_SHARING_H

#include "proto/wire/home.h"

/* Shares an existing home with this group, in place of any other. */
int tl_home_share(const tl_home *home, gid_t group, tl_error *error);

int tl_home_unshare(const tl_home *home, tl_error *error);

/* If the home is shared, opens to its group what has been replaced since, as by a backup. */
void tl_home_keep_shared(const tl_home *home);

#endif
