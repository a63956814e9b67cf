/* viewer.h - a viewer's tap on a run that is created or running, and the steering of the job.
 *
 * The tap has a lease of 4 s, which every call renews. When that runs out, the job goes on and the
 * tap is removed. viewing.h says how things stand. Any thread may call, but for the close. */
#ifndef TL_CLIENT_VIEWER_H
#define TL_CLIENT_VIEWER_H

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

typedef struct tl_viewer tl_viewer;

/* `tap` says which path and rows, and may have `pause` and `break_when`. It needs no key. */
int tl_viewer_attach(tl_store *store, int64_t run, const Tapline__Tap *tap, tl_viewer **viewer,
                     tl_error *error);

/* Renews the lease from a thread of its own, for as long as the process lives. */
int tl_viewer_keep_alive(tl_viewer *self, tl_error *error);

typedef enum {
    TL_VIEWER_RENEW,
    TL_VIEWER_PAUSE,    /* hold at the end of the next batch */
    TL_VIEWER_STEP,     /* let go, and do that */
    TL_VIEWER_CONTINUE, /* let go, and hold only at a breakpoint */
    TL_VIEWER_DETACH,   /* remove the tap; its rows can still be read */
} tl_viewer_order;

/* `hold` is the number of the hold that the user saw, or 0, so that an order which is given twice
 * lets go of only one. Once the tap has gone, orders do nothing. */
int tl_viewer_steer(tl_viewer *self, tl_viewer_order order, uint64_t hold, tl_error *error);

int64_t tl_viewer_tap(const tl_viewer *self);
uint64_t tl_viewer_released(const tl_viewer *self); /* for tl_viewing_read */
bool tl_viewer_is_stepping(const tl_viewer *self);

/* Detaches too. Accepts NULL. */
void tl_viewer_close(tl_viewer *self);

#endif
