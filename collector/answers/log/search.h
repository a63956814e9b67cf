/* search.h - finds a text, in any case, in the messages and parameters of all runs. */
#ifndef TL_ANSWERS_LOG_SEARCH_H
#define TL_ANSWERS_LOG_SEARCH_H

#include "collector/answers/log/events.h"

/* All zeros, but for `text` and `limit`, searches everything. */
typedef struct {
    tl_span text;
    const char *package; /* from tl_lookup_package */
    int64_t run;
    tl_level level; /* parameters count as information */
    int64_t since;  /* times */
    int64_t until;
    int64_t limit;
    tl_stream_choice stream; /* a parameter is in neither */
} tl_search_filter;

/* Gives rows of tl_hit_schema, newest first. A parameter is searched and shown as NAME=VALUE, and
 * has the time that its run began. `more` gets whether the limit left any out.
 *
 * To search one run's log in its own order, with cursors, set `text` in a tl_event_filter. */
int tl_search(tl_store *store, const tl_search_filter *filter, tl_sink *sink, bool *more,
              tl_error *error);

#endif
