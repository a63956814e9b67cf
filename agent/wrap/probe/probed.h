/* probed.h - which lines of a job's output are rows that a probe has passed on.
 *
 * Before a probe writes to a stream that is being recorded, it sends `exec` a hash of each line.
 * That is exact, even where errors come between the rows. If there are too many rows for that, or
 * they are masked and a later stage may change them, it sends what they look like. */
#ifndef TL_PROBE_PROBED_H
#define TL_PROBE_PROBED_H

#include "agent/wrap/probe/records.h"
#include "proto/base/hash_table.h"

#define TL_PROBED_NOTE 'P'

/* Lists the streams that are being recorded: for each its id, the address of the inbox of its
 * `exec`, and a space. */
#define TL_RECORDED_VARIABLE "TAPLINE_RECORDED"

typedef struct {
    char text[48];
} tl_stream_id;

tl_stream_id tl_identify_stream(int fd);
bool tl_stream_is_recorded(int fd);

/* ---- The probe's side ---- */

/* Begin it as zeros. */
typedef struct {
    bool begun, is_recorded, told_masked, told_many;
    char told_mark;
    uint64_t lines;
    char line[256]; /* the start of the latest one, which is all that is hashed */
    size_t line_size;
} tl_probed_sender;

/* For after `bytes` have been added to `records`, and before they are written to stdout. */
void tl_probed_announce(tl_probed_sender *self, const tl_records *records, tl_span bytes);

/* ---- The side of `exec`, where the inbox's lock guards it ---- */

typedef struct {
    tl_stream_id id;
    char marks[8]; /* of the rows that are known only by their look */
    bool all;      /* some have no look to know them by */
} tl_probed_stream;

/* Begin it as zeros, and set the ids of stdout and stderr as the job has them. */
typedef struct {
    tl_probed_stream streams[2];
    bool heard;           /* any probe has sent a note */
    bool masked;          /* a probe has columns to hide */
    tl_hash_table hashes; /* of the lines that probes have written; the owner frees it */
} tl_probed;

/* Takes a note without its letter. */
void tl_probed_observe(tl_probed *self, const char *note);

/* `fd` is the stream that the line came in. */
bool tl_probed_has(const tl_probed *self, int fd, tl_span line);

#endif
