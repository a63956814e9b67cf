/* rows.h - the arguments by which a command chooses some kept rows: RUN, PATH and their options. */
#ifndef TL_CLI_OPTIONS_ROWS_H
#define TL_CLI_OPTIONS_ROWS_H

#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "collector/rows/row_source.h"

extern const struct argp tl_row_options_argp;

typedef struct {
    const char *run;
    tl_row_choice choice;
    tl_arena *arena;
} tl_row_options;

tl_row_options tl_option_rows(tl_params *params);

/* Close the reading whatever the result. */
int tl_row_options_open(const tl_row_options *self, tl_reader *reading, tl_row_source *source,
                        tl_error *error);

#endif
