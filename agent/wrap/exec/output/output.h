/* output.h - chooses how each of a job's two streams is recorded, from where it goes. */
#ifndef TL_EXEC_OUTPUT_H
#define TL_EXEC_OUTPUT_H

#include "agent/wrap/exec/output/channel.h"

typedef enum { TL_OUTPUT_ALL, TL_OUTPUT_STDERR, TL_OUTPUT_NONE } tl_recorded_output;

/* Set the fields above the gap, and leave the rest zero. */
typedef struct {
    tapline_task *task;
    tl_inbox *inbox;
    tl_recorded_output wanted;
    bool masked;   /* lines of stdout are not to be kept, though a table's rows may be */
    bool separate; /* tell stderr from stdout even where that may change their order */
    uint64_t max_lines;
    int last_rows;

    tl_channel channels[2];
    size_t count;
} tl_job_output;

/* Opens the channels, and changes `streams` where the job is to get a stand-in. */
void tl_job_output_open(tl_job_output *self, int streams[2]);

#endif
