/* files.h - the files that a job reads and writes, as `exec --reads` and `--writes` name them.
 *
 * They are read by a child process: the inputs while the job runs, and the outputs after it. So no
 * file, however large or odd, can hold up the job's output or its signals. */
#ifndef TL_EXEC_FILES_H
#define TL_EXEC_FILES_H

#include "agent/include/tapline.h"
#include "agent/wrap/exec/files/snapshot.h"
#include "agent/wrap/exec/job.h"

#define TL_FILE_READER_NAME "tapline-files"

typedef struct {
    char *name;
    const char *glob;
    tl_snapshot before; /* what matched when the job began */
} tl_file_set;

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    tl_file_set *inputs, *outputs;
    size_t input_count, output_count;
    int last_rows;

    tapline_task *task;
    tl_job *job;
    pid_t reader;
    int line;       /* a socket to the reader, on which it says of each set whether it had a path */
    char **feeders; /* the names of the inputs that had */
    size_t feeder_count;
    tl_arena arena;
} tl_job_files;

/* For just before the job starts, while this process has no other thread. */
void tl_job_files_begin(tl_job_files *self, tapline_task *task, tl_job *job);

/* For after the job has ended. A signal that tells the job to end cuts it short. */
void tl_job_files_end(tl_job_files *self);

#endif
