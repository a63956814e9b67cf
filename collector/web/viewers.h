/* viewers.h - the viewers that pages have attached, by the ids of their taps. */
#ifndef TL_WEB_VIEWERS_H
#define TL_WEB_VIEWERS_H

#include <pthread.h>

#include "collector/client/viewer.h"
#include "proto/base/clock.h"

enum { TL_VIEWERS_MAX = 32 };

/* Well past the lease, so a viewer that has been left for this long has no tap any more. */
#define TL_VIEWER_ABANDONED (10 * TL_SECOND)

typedef struct {
    pthread_mutex_t lock;
    struct tl_viewer_seat {
        tl_viewer *viewer;
        int users;
        int64_t used;
    } seats[TL_VIEWERS_MAX];
} tl_viewers;

/* Takes the viewer over, or returns false if there is no room. */
bool tl_viewers_add(tl_viewers *self, tl_viewer *viewer);

/* NULL if it is not here. Any number of threads may have one. */
tl_viewer *tl_viewers_borrow(tl_viewers *self, int64_t tap);

/* One that is `over` is closed by the next sweep. */
void tl_viewers_return(tl_viewers *self, const tl_viewer *viewer, bool over);

/* Closes those that nobody has used for this long. */
void tl_viewers_sweep(tl_viewers *self, int64_t idle);

#endif
