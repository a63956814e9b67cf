/* events.h - a run's log, in the order that things happened. */
#ifndef TL_ANSWERS_LOG_EVENTS_H
#define TL_ANSWERS_LOG_EVENTS_H

#include "collector/rows/table.h"

enum {
    TL_EVENT_ID,
    TL_EVENT_RUN,
    TL_EVENT_TIME,
    TL_EVENT_TYPE,
    TL_EVENT_NAME,
    TL_EVENT_MESSAGE,
    TL_EVENT_CODE,
    TL_EVENT_SUBCOMPONENT,
    TL_EVENT_TASK,
    TL_EVENT_PACKAGE_PATH,
    TL_EVENT_PASS,
    TL_EVENT_STREAM,
    TL_EVENT_HELP_FILE,
    TL_EVENT_HELP_CONTEXT,
    TL_EVENT_PERCENT,
    TL_EVENT_COUNT,
    TL_EVENT_FIELDS
};
extern const tl_schema tl_event_schema;

/* What a search finds: an event, or a parameter in the shape of one. */
enum { TL_HIT_PACKAGE = TL_EVENT_FIELDS, TL_HIT_PARAMETER, TL_HIT_FIELDS };
extern const tl_schema tl_hit_schema;

/* Each level has the events of those after it. */
typedef enum {
    TL_LEVEL_ALL,
    TL_LEVEL_INFO, /* what the job said: not its tasks' starts, ends, progress and variables */
    TL_LEVEL_WARNING,
    TL_LEVEL_ERROR,
} tl_level;
extern const char *const tl_level_words[TL_LEVEL_ERROR + 1];

typedef enum { TL_ANY_STREAM, TL_ONLY_STDOUT, TL_ONLY_STDERR } tl_stream_choice;
extern const char *const tl_stream_words[TL_ONLY_STDERR + 1];

/* For a statement over `events e` and `tasks t`: tl_event_schema's columns, and the terms that
 * choose each level and each stream by an event's type. */
extern const char tl_event_columns_sql[];
extern const char *const tl_level_sql[], *const tl_stream_sql[];

/* Adds those terms, but lets a line of output have the level that it says it has. The connection
 * must first be prepared for that. */
void tl_event_terms(tl_level level, tl_stream_choice stream, tl_buffer *sql);
void tl_event_terms_prepare(tl_store *store, tl_level level);

/* All zeros, but for `run` and `limit`, is the whole log. */
typedef struct {
    int64_t run;
    tl_level level;
    const char *task; /* a name, package path or GUID; the tasks inside it count too */
    tl_span text;     /* only messages that hold this, in any case */
    int64_t since;    /* a time; 0 for any */
    int64_t after;    /* the ids of two of the run's events, which are themselves left out */
    int64_t before;
    bool reverse;
    int64_t limit;
    int64_t arrived_by; /* only events with ids up to this; 0 for any */
    tl_stream_choice stream;
} tl_event_filter;

/* An unknown task or cursor is -ENOENT. */
int tl_events_list(tl_store *store, const tl_event_filter *filter, tl_sink *sink, tl_error *error);

/* An event's place in the order of its run. */
typedef struct {
    int64_t clock, id;
} tl_event_place;

int tl_event_find(tl_store *store, int64_t run, int64_t event, tl_event_place *place,
                  tl_error *error);

/* Shows `visit` the places of the events that match and follow `after`, until it returns false.
 * The filter has no cursors and is not in reverse. A transaction is open, so it must not wait. */
int tl_events_visit(tl_store *store, const tl_event_filter *filter, tl_event_place after,
                    bool (*visit)(void *context, tl_event_place place), void *context,
                    tl_error *error);

/* A log that is read as it grows. An event that arrives late is given late, and none is missed. */
typedef struct {
    tl_event_filter filter; /* not in reverse. Its limit counts down, and its task may come later */
    int64_t arrived;        /* the highest id that was in the store at the last read; at first 0 */
} tl_event_feed;

/* Gives the events that were stored since the last call. */
int tl_event_feed_read(tl_event_feed *self, tl_store *store, tl_sink *sink, tl_error *error);

/* Adds a bounded choice of the run's messages to a table: the first, the last, and the first and
 * last of its warnings and its errors, `each` of every kind. Returns whether any were left out. */
bool tl_events_read_digest(tl_store *store, int64_t run, int64_t each, tl_table *table);

/* Adds the run's first error, if it has one. */
void tl_events_read_first_error(tl_store *store, int64_t run, tl_table *table);

/* Returns the event that has the job's first complaint about a line of its input, or 0. */
int64_t tl_events_find_bad_line(tl_store *store, int64_t run);

/* Adds the event with this id, if there is one. */
void tl_events_read_one(tl_store *store, int64_t event, tl_table *table);

/* Adds the last `count` things that the job said, in order and without colour codes. Only the run's
 * last few thousand events are looked through, so the time does not grow with the log. */
void tl_events_read_last(tl_store *store, int64_t run, int64_t count, tl_table *table);

void tl_events_drop_colours(tl_table *events);

/* Gives the connection the SQL function holds(FOLDED, TEXT), which says whether TEXT contains
 * `wanted` in any case. Unlike LIKE, it knows the case of every alphabet and does not stop at a
 * NUL. `folded` is its first argument, to be bound as a blob. */
void tl_holds_prepare(tl_store *store, tl_span wanted, tl_buffer *folded);

#endif
