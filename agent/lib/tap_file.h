/* tap_file.h - taps as files in the home, where a job finds them without asking anyone. */
#ifndef TL_TAP_FILE_H
#define TL_TAP_FILE_H

#include "proto/home.h"
#include "proto/tapline.pb-c.h"

/* Puts a tap on a run, begun or not, or on a package's next run. Once this returns, no row passes
 * unseen. A run's processes tell the collector of every tap that they find. */
int tl_tap_file_place(const tl_home *home, const Tapline__AddTap *order, tl_error *error);

#endif
