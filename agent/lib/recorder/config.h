/* config.h - what the configuration files say about every run.
 *
 * The process that begins a run reads them, and the others get the outcome from the control block.
 */
#ifndef TL_RECORDER_CONFIG_H
#define TL_RECORDER_CONFIG_H

#include "proto/base/buffer.h"
#include "proto/base/error.h"

/* In a list of masks, this stands for every column. */
#define TL_EVERY_COLUMN "*"

enum { TL_MOST_LAST_ROWS = 10000 };

/* All zeros is no file. */
typedef struct {
    tl_buffer mask; /* each name with a comma after it */
    size_t room;    /* the most that `mask` may hold */
    int last_rows;  /* as in tapline_run_options */
    bool no_profiles;
} tl_config;

/* After a failure nobody can tell which columns the files meant to mask. */
int tl_config_read(tl_config *self, tl_error *error);

/* Whether TAPLINE_PROFILES turns profiles off for this process. Anything but a word for "on" does,
 * since whoever set it did not want the default. */
bool tl_config_environment_has_no_profiles(void);

#endif
