/* call.h - one request to the API: its parameters, and its answer as that is made.
 *
 * The result of `params` is that of the whole call, so its first failure sticks too. */
#ifndef TL_WEB_CALL_H
#define TL_WEB_CALL_H

#include "collector/answers/request/filters.h"
#include "collector/rows/kept.h"
#include "collector/web/shared.h"
#include "proto/value/json_writer.h"

typedef struct tl_api_call {
    tl_web_shared *shared;
    tl_params params;
    tl_buffer body;
    int socket;
    const char *ticket; /* under which the outcome of a download is kept, or NULL */
    bool may_change;    /* false for the read-only token, and for a ticket */

    /* From the address. */
    int64_t run;
    int64_t id;
    const char *word;

    tl_freshness_state freshness;
    tl_store *store;

    tl_buffer out;
    struct tl_download *download; /* in place of `out` */
} tl_api_call;

/* Accepts NULL. */
void tl_api_call_free(tl_api_call *self);

void tl_api_call_add_parameter(tl_api_call *self, tl_span name, tl_span value);

/* Refuses any whose name is not among the words of `known`. */
void tl_api_call_check_parameters(tl_api_call *self, const char *known);

static inline int64_t tl_api_call_limit(tl_api_call *self, int64_t usual)
{
    return tl_param_number(&self->params, "limit", usual, 0, TL_PAGE_ROWS);
}

/* Reads `offset` for a list of this length. A negative one counts from the end. */
uint64_t tl_api_call_offset(tl_api_call *self, uint64_t total);

/* These look up the run or the package that a parameter names, and give 0 or NULL if it is absent.
 */
int64_t tl_api_call_run(tl_api_call *self, const char *name);
const char *tl_api_call_package(tl_api_call *self);

/* Looks up the path that the parameter `name` gives, within the task that the parameter `task` may
 * give. */
tl_path_name tl_api_call_path(tl_api_call *self, const char *name, const char *task);

/* Opens the rows that `tap` and `last_rows` choose on a path. Close them even after a failure. */
void tl_api_call_open_rows(tl_api_call *self, const tl_path_name *path, tl_kept *kept);

/* Adds the member "notes", with an item for each line, closes the answer and frees the lines. */
void tl_api_call_end_with_notes(tl_api_call *self, tl_buffer *lines);

/* Sends the collector a request. `number` may be NULL. */
void tl_api_call_ask(tl_api_call *self, Tapline__Request *request, int64_t *number);

/* ---- Downloads: answers of any length, which a thread writes as the client takes them ---- */

typedef struct tl_download tl_download;

/* Writes it all to `fd`. It may wait on the client for long, so it must hold no transaction.
 * `notes` takes lines. */
typedef int tl_download_work(void *job, int fd, tl_buffer *notes, tl_error *error);

/* Waits for the first bytes, so that a failure before them is the call's, with a status. `job`
 * must last as long as the call. `name` is the file's, without `.csv`. */
void tl_download_start(tl_api_call *call, const char *name, tl_download_work *work, void *job);

/* The value of Content-Disposition. */
const char *tl_download_disposition(const tl_download *self);

/* Returns the number of bytes, 0 at the end, or a negative errno if the work has failed. */
ssize_t tl_download_read(tl_download *self, char *bytes, size_t size);

/* Answers with how the download whose ticket is the call's word has gone. A browser tells the page
 * nothing of that. */
void tl_download_tell_outcome(tl_api_call *call);

#endif
