/* tap_file.h - taps as files in the home, where a job finds them without asking anyone.
 *
 * `runs/UUID/<key>.tap`, or `next/<key>.tap` until a run claims it by renaming it. Each is eight
 * bytes that count the rows taken, shared by the run's processes, and then a packed AddTap. */
#ifndef TL_TAP_FILE_H
#define TL_TAP_FILE_H

#include <stdatomic.h>

#include "agent/lib/spool/mapping.h"
#include "proto/arena.h"
#include "proto/home.h"
#include "proto/tapline.pb-c.h"

/* Puts a tap on a run, begun or not, or on a package's next run. Once this returns, no row passes
 * unseen. A run's processes tell the collector of every tap that they find. */
int tl_tap_file_place(const tl_home *home, const Tapline__AddTap *order, tl_error *error);

/* Takes it away again. One that is not there is no failure. */
int tl_tap_file_withdraw(const tl_home *home, const Tapline__AddTap *order, tl_error *error);

/* Moves the taps that wait for `package` to `run`. Of two runs that try, one gets each tap. */
void tl_tap_file_claim(const tl_home *home, const char *package, const char *run);

typedef struct tl_tap_file {
    struct tl_tap_file *next;
    tl_mapping mapping;
    tl_arena arena;
    const Tapline__AddTap *order;
    _Atomic uint64_t *taken;
    bool announced; /* for its holder to use */
} tl_tap_file;

/* Reads all the taps in a folder, and returns them as a list. */
tl_tap_file *tl_tap_file_list(const char *folder);
void tl_tap_file_free_list(tl_tap_file *first);

#endif
