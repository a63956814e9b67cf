/* summary.h - the patterns and the counts of a run's log, in a bounded size.
 *
 * The work that follows a run stores its summary, so that a later run is compared with many earlier
 * ones without reading their logs. A summary has hashes and numbers, and no text. */
#ifndef TL_ANSWERS_LOG_SUMMARY_H
#define TL_ANSWERS_LOG_SUMMARY_H

#include "collector/answers/log/pattern.h"
#include "collector/store/store.h"
#include "proto/base/arena.h"
#include "proto/tapline.pb-c.h"

typedef Tapline__LogSummary tl_log_summary;
typedef Tapline__LogCount tl_log_count;

/* A line of output, or a message that is no error. */
typedef struct {
    int64_t event, task;
    int type;
    tl_plain_line plain;
    tl_pattern pattern;
    tl_severity severity;
    uint64_t hash; /* of its pattern and its severity, so `0 errors` is not `2 errors` */
} tl_log_line;

static inline bool tl_is_output(int type)
{
    return type == TAPLINE__EVENT__TYPE__STDOUT || type == TAPLINE__EVENT__TYPE__STDERR;
}

typedef struct {
    void (*visit)(void *context, const tl_log_line *line);
    void *context;
} tl_log_visitor;

/* These three put the summary in the arena. For lack of memory they may return NULL. */

/* Reads the log, and shows each line to `visitor` unless that is NULL. It leaves the new lines and
 * the cause to why/lines.h. */
tl_log_summary *tl_log_summary_make(tl_store *store, int64_t run, const tl_log_visitor *visitor,
                                    tl_arena *arena);

/* Returns NULL if none is stored, or if the log has grown since. */
tl_log_summary *tl_log_summary_stored(tl_store *store, int64_t run, tl_arena *arena);

/* For going through earlier runs. If none is stored it reads the log, but returns NULL once it has
 * read a week's worth. `logs_read` begins at 0. */
tl_log_summary *tl_log_summary_find(tl_store *store, int64_t run, tl_arena *arena, int *logs_read);

/* Words for a count, which are in the arena. */
typedef struct {
    const char *line;   /* as it was printed, with its place among those like it */
    const char *figure; /* the same in every run: `INSERT * N (2 of 3)` */
} tl_count_names;

tl_count_names tl_log_count_names(tl_store *store, const tl_log_count *count, tl_arena *arena);

#endif
