/* The SQL console. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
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
    if (result == -ENOMEM || result == -ETIMEDOUT)
        tl_error_append(error, "; a download has no such limit");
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

/* ---- The file ----
 *
 * `tapline sql` itself writes it. SQLite's limit on memory is the whole process's, so only another
 * process can allow all that the command line does. It is also simple to stop. */

typedef struct {
    const char *program, *query;
    char **arguments;
} file_job;

/* `files` are its stdin, stdout and stderr. */
static int start_command(const char *program, char *const *arguments, const int files[3],
                         pid_t *pid)
{
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3 && !code; fd++)
        code = posix_spawn_file_actions_adddup2(&actions, files[fd], fd);
    if (!code)
        code = posix_spawn(pid, program, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -code;
}

/* Reads its stderr to the end, unless the reader of `out` leaves first. Returns its wait status. */
static int await_command(pid_t pid, int out, int messages, tl_buffer *said)
{
    struct pollfd ends[] = {{messages, POLLIN}, {out, 0}};
    char bytes[4096];
    ssize_t count;
    while (TEMP_FAILURE_RETRY(poll(ends, TL_COUNT(ends), -1)) > 0 && !ends[1].revents &&
           (count = read(messages, bytes, sizeof bytes)) > 0)
        tl_buffer_add(said, bytes, (size_t)count);
    if (ends[1].revents)
        kill(pid, SIGKILL);
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return ends[1].revents ? -EPIPE : status;
}

static void remove_prefixes(const char *said, tl_buffer *lines)
{
    static const char prefix[] = "tapline: ";
    for (const char *line = said, *end; (end = strchr(line, '\n')); line = end + 1) {
        line += strncmp(line, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
        tl_buffer_add(lines, line, (size_t)(end + 1 - line));
    }
}

static int run_command(const file_job *job, int query, int fd, tl_buffer *notes, tl_error *error)
{
    int messages[2];
    if (pipe2(messages, O_CLOEXEC) < 0)
        return tl_fail_errno(error, "cannot make a pipe");
    pid_t pid = 0;
    tl_buffer said = {0};
    int result = start_command(job->program, job->arguments, (int[]){query, fd, messages[1]}, &pid);
    close(messages[1]);
    int status = result ?: await_command(pid, fd, messages[0], &said);
    close(messages[0]);
    remove_prefixes(tl_buffer_text(&said), notes);
    tl_buffer_free(&said);
    if (status < 0)
        tl_error_set_system(error, status, "cannot run the query");
    if (status <= 0)
        return status;
    if (WIFSIGNALED(status))
        return tl_fail(error, -EIO, "the query was ended by signal %d", WTERMSIG(status));
    tl_error_set(error, "%.*s", (int)notes->size - 1, tl_buffer_text(notes));
    tl_buffer_clear(notes);
    return -EINVAL;
}

/* The query goes by stdin, since any user can read a process's arguments. */
static int write_csv(void *context, int fd, tl_buffer *notes, tl_error *error)
{
    const file_job *job = context;
    size_t size = strlen(job->query);
    int query = memfd_create("query", MFD_CLOEXEC);
    int result = query >= 0 && pwrite(query, job->query, size, 0) == (ssize_t)size
                     ? run_command(job, query, fd, notes, error)
                     : tl_fail_errno(error, "cannot pass on the query");
    if (query >= 0)
        close(query);
    return result;
}

void tl_api_sql_csv(tl_api_call *call)
{
    char *const always[] = {"tapline",  "sql", "--home", call->shared->options.home.path,
                            "--format", "csv", "-"};
    size_t count;
    char **readings = tl_param_list(&call->params, "as", &count);
    file_job *job = tl_params_array(&call->params, 1, sizeof *job);
    char **word = tl_params_array(&call->params, TL_COUNT(always) + 2 * count + 2, sizeof *word);
    if (!job || !word)
        return;
    *job = (file_job){call->shared->options.program, read_query(call), word};
    for (size_t i = 0; i < TL_COUNT(always); i++)
        *word++ = always[i];
    for (size_t i = 0; i < count; i++) {
        *word++ = "--as";
        *word++ = readings[i];
    }
    *word = tl_param_flag(&call->params, "exact") ? "--exact" : NULL;
    tl_download_start(call, "query", write_csv, job);
}
