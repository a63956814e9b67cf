/* reading.h - records one file of a job: its rows as a probe would, and the rest as a detail.
 *
 * The view `execution_files` takes the detail apart. Its name is `reads NAME=FILE` or
 * `writes NAME=FILE`, and its value is a list of pairs of words, of which only the first is always
 * there:
 *
 *     status table, bytes 212, modified 2026-03-31T02:00:00Z, rows 40, hash 9f...,
 *     unpacked_bytes 1204, unpacked_hash 3c...
 *
 * The status is `table`, `file`, `missing`, `special` (not a regular file) or `unread`. */
#ifndef TL_EXEC_FILES_READING_H
#define TL_EXEC_FILES_READING_H

#include "agent/wrap/exec/files/snapshot.h"
#include "agent/wrap/probe/options.h"

/* The files of one glob, each of which is another opening of one path. */
typedef struct {
    tapline_task *task;
    const char *verb; /* `reads` or `writes` */
    tl_probing_options options;
    int stop; /* reading is given up once this descriptor is readable */

    tapline_path *path; /* opened ahead, for the next file */
    bool has_path;
} tl_file_reading;

/* Opens the path at once if the file is a table, so that it is listed before the job's own. */
void tl_file_reading_begin(tl_file_reading *self, tl_seen_file *first);

void tl_file_reading_add(tl_file_reading *self, tl_seen_file *file);

#endif
