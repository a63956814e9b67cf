/* tap_file.h - taps as files in the home, where a job finds them without asking anyone.
 *
 * `runs/UUID/<key>.tap`, or `next/<key>.tap` until a run claims it by renaming it. Each is a
 * tl_tap_state, which the run's processes share, and then a packed AddTap. One with a mask is
 * not deleted when it is taken away, but becomes `<key>.tap.withdrawn`.
 *
 * A standing tap is `next/<key>.tap.standing`, and each run makes its own copy. The name keeps a
 * job that links release 0.1.0 from taking it away. */
#ifndef TL_SPOOL_TAP_FILE_H
#define TL_SPOOL_TAP_FILE_H

#include <stdatomic.h>

#include "agent/lib/spool/mapping.h"
#include "proto/base/arena.h"
#include "proto/tapline.pb-c.h"
#include "proto/wire/home.h"

typedef struct {
    _Atomic uint64_t taken; /* rows, towards `max_rows` */

    /* A viewer's. See Steer and Hold in tapline.proto. */
    _Atomic int64_t lease_clock;
    _Atomic uint64_t stepping;
    _Atomic uint64_t holds;
    _Atomic uint64_t released;
} tl_tap_state;

/* Whether a viewer's lease is still running. */
bool tl_tap_is_watched(const tl_tap_state *state);

/* Puts a tap on a run, begun or not, or on a package's next run. Once this returns, no row passes
 * unseen. A run's processes tell the collector of every tap that they find. One that is `durable`
 * outlasts a power cut while it waits for its run. */
int tl_tap_file_place(const tl_home *home, const Tapline__AddTap *order, bool durable,
                      tl_error *error);

/* Takes it away again. One that is not there is no failure. */
int tl_tap_file_withdraw(const tl_home *home, const Tapline__AddTap *order, tl_error *error);

int tl_tap_file_steer(const tl_home *home, const Tapline__Steer *steer, tl_error *error);

/* Maps the file of a run's tap, which starts with its tl_tap_state. */
int tl_tap_file_map(tl_mapping *mapping, const tl_home *home, const char *run, uint64_t key);

/* Moves the taps that wait for `package` to `run`. Of two runs that try, one gets each tap, and
 * both get a copy of each standing tap. */
int tl_tap_file_claim(const tl_home *home, const char *package, const char *run);

typedef struct tl_tap_file {
    struct tl_tap_file *next;
    tl_mapping mapping;
    tl_arena arena;
    const Tapline__AddTap *order;
    tl_tap_state *state;
    bool announced; /* for its holder to use */
} tl_tap_file;

/* Reads all the taps in a folder, and returns them as a list. If some may be missing for want of
 * memory or descriptors, it sets `fault` to a negative errno. */
tl_tap_file *tl_tap_file_list(const char *folder, int *fault);

/* The same for those that were taken away, and whose masks still hold. Call it second, so that one
 * that is taken away meanwhile is in either list. */
tl_tap_file *tl_tap_file_list_withdrawn(const char *folder, int *fault);

/* The tap with this key in the list that starts at `file`, or NULL. */
const tl_tap_file *tl_tap_file_find(const tl_tap_file *file, uint64_t key);

void tl_tap_file_free_list(tl_tap_file *first);

/* Where the shipper moves the tails and example rows of a live run's processes that have ended.
 * A shell loop leaves thousands, which would slow everyone who lists the run's folder for taps. */
static inline tl_file_name tl_ended_folder(const tl_home *home, const char *run)
{
    return tl_home_file(home, "runs/%s/ended", run);
}

#endif
