/* call.h - one request to the API: its parameters, and its answer as that is made.
 *
 * The first failure sticks. After it, the readers below give harmless values, so an endpoint reads
 * all its parameters and then looks at `result` once. */
#ifndef TL_WEB_CALL_H
#define TL_WEB_CALL_H

#include "collector/rows/kept.h"
#include "collector/web/shared.h"

typedef struct {
    char *name, *value;
} tl_api_call_parameter;

typedef struct tl_api_call {
    tl_web_shared *shared;
    tl_buffer parameters;
    tl_buffer body;

    /* From the address. */
    int64_t run;
    int64_t id;
    const char *word;

    tl_freshness_state news;
    tl_store *store;
    tl_arena arena;

    int result;
    tl_error error;
    tl_buffer out;
    struct tl_download *download; /* in place of `out` */
} tl_api_call;

/* Accepts NULL. */
void tl_api_call_free(tl_api_call *self);

/* Keeps `result` unless a failure is there already. Returns whether all is well. */
bool tl_api_call_take(tl_api_call *self, int result);

void tl_api_call_refuse(tl_api_call *self, int code, const char *format, ...) TL_PRINTF(3);

void tl_api_call_add_parameter(tl_api_call *self, tl_span name, tl_span value);

/* Refuses any whose name is not among the words of `known`. */
void tl_api_call_check_parameters(tl_api_call *self, const char *known);

char *tl_api_call_text(tl_api_call *self, const char *name); /* NULL if it is absent */
char *tl_api_call_needed(tl_api_call *self, const char *name);
char **tl_api_call_list(tl_api_call *self, const char *name,
                        size_t *count); /* NULL if there are none */
bool tl_api_call_flag(tl_api_call *self, const char *name);
int64_t tl_api_call_number(tl_api_call *self, const char *name, int64_t usual, int64_t least,
                           int64_t most);
int64_t tl_api_call_time(tl_api_call *self, const char *name); /* 0 if it is absent */

/* The index of one of `count` words, where NULL is a gap; 0 if it is absent. */
int tl_api_call_choice(tl_api_call *self, const char *name, const char *const *words, size_t count);

/* An id, or 0 if it is absent. */
static inline int64_t tl_api_call_id(tl_api_call *self, const char *name)
{
    return tl_api_call_number(self, name, 0, 1, INT64_MAX);
}

static inline int64_t tl_api_call_limit(tl_api_call *self, int64_t usual)
{
    return tl_api_call_number(self, "limit", usual, 0, TL_PAGE_ROWS);
}

/* `offset` into a list of this length, from its end if negative. */
uint64_t tl_api_call_offset(tl_api_call *self, uint64_t total);

/* A run, and a package as the store knows it; 0 and NULL if they are absent. */
int64_t tl_api_call_run(tl_api_call *self, const char *name);
const char *tl_api_call_package(tl_api_call *self);

/* The path of the call's run that one parameter names, in the task that another may. */
tl_path_name tl_api_call_path(tl_api_call *self, const char *name, const char *task);

/* The rows on a path that `tap` and `last_rows` choose. Close them even after a failure. */
void tl_api_call_open_rows(tl_api_call *self, const tl_path_name *path, tl_kept *kept);

/* Adds `,"notes":[…]`, with an item for each line. */
void tl_api_call_add_notes(tl_api_call *self, const tl_buffer *lines);

/* Sends the collector a request. `number` may be NULL. */
void tl_api_call_ask(tl_api_call *self, Tapline__Request *request, int64_t *number);

#endif
