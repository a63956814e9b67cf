/* The SQL console. */
#include <unistd.h>

#include "collector/answers/request/filters.h"
#include "collector/rows/table_json.h"
#include "collector/sql/result.h"
#include "collector/web/api.h"

enum { USUAL_ROWS = 1000, ROWS_MAX = 10000, LOG_GROWTH_MAX = 128 << 20 };

typedef struct {
    tl_web_shared *shared;
    const char *query;
    tl_overrides overrides;
} query_job;

static int open_connection(const query_job *job, tl_sql **sql, tl_error *error)
{
    const tl_web_shared *shared = job->shared;
    tl_sql_options options = {.time_limit = shared->options.sql_time_limit,
                              .log_growth_limit = LOG_GROWTH_MAX,
                              .overrides = job->overrides,
                              .only_query = job->query};
    return tl_sql_open(&shared->options.home, &options, sql, error);
}

/* Past a limit it is the query that is at fault, and not the server. */
static int run_in_turn(tl_web_shared *shared, tl_sql *sql, const char *query, tl_sql_sink *sink,
                       tl_error *error)
{
    (void)TEMP_FAILURE_RETRY(sem_wait(&shared->queries));
    int result = tl_sql_query(sql, query, sink, error);
    sem_post(&shared->queries);
    if (result == -ENOMEM)
        tl_error_append(error,
                        "; `tapline sql` allows a query more memory than the dashboard does");
    return result == -ETIMEDOUT ? -ETIME : result == -ENOMEM ? -E2BIG : result;
}

static const char *read_query(tl_api_call *call)
{
    if (call->body.size == 0)
        return tl_param_needed(&call->params, "q");
    const char *query = tl_buffer_text(&call->body);
    if (strlen(query) < call->body.size)
        tl_params_refuse(&call->params, -EINVAL, "the query holds a NUL byte; send it as UTF-8");
    return query;
}

/* ---- A page of rows ---- */

typedef struct {
    tl_sql_sink sink;
    tl_buffer *out;
    size_t width;
    int64_t rows, limit;
    bool more;
} page;

static int begin(tl_sql_sink *sink, const char *const *names, size_t width, tl_error *error)
{
    page *self = (page *)sink;
    self->width = width;
    for (size_t i = 0; i < width; i++)
        tl_json_text(self->out, NULL, names[i]);
    tl_json_end_array(self->out);
    tl_json_begin_array(self->out, "rows");
    return self->out->failed ? tl_fail_memory(error) : 0;
}

static int add_row(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    page *self = (page *)sink;
    if ((self->more = self->rows == self->limit || self->out->size >= TL_PAGE_BYTES))
        return -ECANCELED;
    self->rows++;
    tl_json_begin_array(self->out, NULL);
    size_t bytes = 0;
    for (size_t i = 0; i < self->width; i++) {
        tl_scalar shown = tl_sql_shown(sink, row, i);
        if ((bytes += tl_type_is_variable(shown.type) ? shown.value.text.size : 0) > TL_PAGE_BYTES)
            return tl_fail(error, -EINVAL,
                           "a row is too long to show; use substr(), or download it");
        tl_json_key(self->out, NULL);
        tl_json_scalar(shown.type, shown.scale, &shown.value, self->out);
    }
    tl_json_end_array(self->out);
    return 0;
}

void tl_api_sql(tl_api_call *call)
{
    query_job job = {call->shared, read_query(call), tl_overrides_read(&call->params)};
    page rows = {{begin, add_row},
                 &call->out,
                 .limit = tl_param_number(&call->params, "limit", USUAL_ROWS, 0, ROWS_MAX)};
    tl_sql *sql = NULL;
    if (call->params.result < 0 ||
        !tl_params_take(&call->params, open_connection(&job, &sql, &call->params.error)))
        return;
    tl_buffer notes = {0};
    tl_json_begin_object(&call->out, NULL);
    tl_json_begin_array(&call->out, "columns");
    int result = run_in_turn(call->shared, sql, job.query, &rows.sink, &call->params.error);
    call->params.result =
        result == 0 || rows.more ? tl_sql_notes(sql, &notes, &call->params.error) : result;
    if (rows.width == 0)
        (void)begin(&rows.sink, NULL, 0, NULL);
    tl_json_end_array(&call->out);
    tl_json_bool(&call->out, "more", rows.more);
    tl_api_call_end_with_notes(call, &notes);
    tl_sql_close(sql);
}

/* ---- The file ---- */

/* The time limit runs while a slow client is waited for, and others want their turn. */
static bool always(void *context)
{
    (void)context;
    return true;
}

static int write_csv(void *context, int fd, tl_error *error)
{
    query_job *job = context;
    tl_sql *sql = NULL;
    int result = open_connection(job, &sql, error);
    if (result < 0)
        return result;
    tl_sql_result listed;
    tl_sql_result_open(&listed, sql, &(tl_listing_style){TL_FORMAT_CSV, .fd = fd});
    listed.backlog.is_pressed = always;
    result = run_in_turn(job->shared, sql, job->query, &listed.sink, error);
    result = tl_sql_result_close(&listed, result, error);
    tl_sql_close(sql);
    return result;
}

void tl_api_sql_csv(tl_api_call *call)
{
    query_job *job = tl_arena_array(&call->params.arena, 1, sizeof *job);
    if (job)
        *job = (query_job){call->shared, read_query(call), tl_overrides_read(&call->params)};
    tl_download_start(call, job ? "query" : NULL, write_csv, job);
}
