#include "collector/web/call.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "collector/client/client.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"
#include "proto/base/names.h"
#include "proto/base/thread.h"
#include "proto/value/json_text.h"

/* ---- Downloads ---- */

struct tl_download {
    tl_web_shared *shared;
    tl_download_work *work;
    void *job;
    int socket, pipe[2];
    pthread_t thread;
    atomic_int result; /* set, with `error` and `notes`, before the pipe is closed */
    tl_error error;
    tl_buffer notes;
    bool sent; /* to its end */
    char disposition[160];
};

static void *produce(void *argument)
{
    tl_download *self = argument;
    self->result = self->work(self->job, self->pipe[1], &self->notes, &self->error);
    close(self->pipe[1]);
    return NULL;
}

/* The name comes from a job, so nothing in it may mean anything to a header or a file system. */
static void set_name(tl_download *self, const char *name)
{
    char safe[100] = "";
    for (size_t i = 0; name[i] && i < sizeof safe - 1; i++)
        safe[i] = (char)(isascii(name[i]) && isalnum(name[i]) ? name[i] : '-');
    snprintf(self->disposition, sizeof self->disposition, "attachment; filename=\"%s.csv\"", safe);
}

static int begin(tl_download *self, tl_error *error)
{
    if (pipe2(self->pipe, O_CLOEXEC) < 0)
        return tl_fail_errno(error, "cannot make a pipe");
    int result = tl_thread_start(&self->thread, produce, self);
    if (result < 0) {
        tl_error_set_system(error, result, "cannot start a thread");
        close(self->pipe[0]);
        close(self->pipe[1]);
    }
    return result;
}

/* Work may take any time, so the wait for it ends when the client leaves or the server stops. */
static bool await_bytes(const tl_download *self)
{
    struct pollfd ends[] = {{self->pipe[0], POLLIN}, {self->socket, POLLRDHUP}};
    (void)TEMP_FAILURE_RETRY(poll(ends, TL_COUNT(ends), -1));
    return ends[0].revents != 0;
}

/* `notes` is freed. The call's own answer is no longer needed, so its buffer is used. */
static void keep_outcome(tl_api_call *call, const char *state, const char *error, tl_buffer *notes)
{
    tl_buffer_clear(&call->out);
    tl_json_begin_object(&call->out, NULL);
    tl_json_text(&call->out, "state", state);
    tl_json_text(&call->out, "error", error);
    tl_api_call_end_with_notes(call, notes);
    if (!call->ticket || call->out.failed)
        return;
    tl_cache_entry *place = tl_cache_borrow(&call->shared->outcomes, tl_span_of(call->ticket));
    free(place->thing);
    place->thing = strdup(tl_buffer_text(&call->out));
    tl_cache_return(&call->shared->outcomes, place);
}

void tl_download_tell_outcome(tl_api_call *call)
{
    tl_cache_entry *place = tl_cache_borrow(&call->shared->outcomes, tl_span_of(call->word));
    tl_buffer_add_text(&call->out,
                       place->thing ?: "{\"state\":\"unknown\",\"error\":null,\"notes\":[]}");
    tl_cache_return(&call->shared->outcomes, place);
}

void tl_download_start(tl_api_call *call, const char *name, tl_download_work *work, void *job)
{
    tl_download *self = tl_arena_array(&call->params.arena, 1, sizeof *self);
    if (!self || !name)
        tl_params_refuse(&call->params, -ENOMEM, "out of memory");
    else if (call->params.result == 0 && sem_trywait(&call->shared->downloads) < 0)
        tl_params_refuse(&call->params, -EUSERS,
                         "%d downloads are under way; let one end, or cancel it", TL_WEB_DOWNLOADS);
    if (!self || !name || call->params.result < 0)
        return;
    *self = (tl_download){call->shared, work, job, call->socket};
    set_name(self, name);
    if (!tl_params_take(&call->params, begin(self, &call->params.error))) {
        sem_post(&call->shared->downloads);
        return;
    }
    call->download = self;
    keep_outcome(call, "running", NULL, &(tl_buffer){0});
    if (await_bytes(self) && self->result < 0)
        tl_params_refuse(&call->params, self->result, "%s", self->error.text);
}

const char *tl_download_disposition(const tl_download *self)
{
    return self->disposition;
}

ssize_t tl_download_read(tl_download *self, char *bytes, size_t size)
{
    if (!await_bytes(self))
        return -EPIPE;
    ssize_t count = TEMP_FAILURE_RETRY(read(self->pipe[0], bytes, size));
    self->sent = count == 0;
    return count < 0 ? tl_errno() : count ?: self->result;
}

static void close_download(tl_api_call *call)
{
    tl_download *self = call->download;
    close(self->pipe[0]);
    pthread_join(self->thread, NULL);
    sem_post(&self->shared->downloads);
    if (self->result < 0 && self->result != -EPIPE)
        keep_outcome(call, "failed", self->error.text, &self->notes);
    else
        keep_outcome(call, self->sent ? "done" : "canceled", NULL, &self->notes);
}

void tl_api_call_free(tl_api_call *self)
{
    if (!self)
        return;
    if (self->download)
        close_download(self);
    else if (self->ticket)
        keep_outcome(self, "failed", self->params.error.text, &(tl_buffer){0});
    tl_params_free(&self->params);
    tl_buffer_free(&self->body);
    tl_buffer_free(&self->out);

    free(self);
}

/* ---- Parameters ---- */

void tl_api_call_add_parameter(tl_api_call *self, tl_span name, tl_span value)
{
    if (value.size == 0)
        return;
    tl_param copy = {tl_arena_copy(&self->params.arena, name.data, name.size),
                     tl_arena_copy(&self->params.arena, value.data, value.size)};
    if (!copy.name || !copy.value)
        tl_params_refuse(&self->params, -ENOMEM, "out of memory");
    else if (strlen(copy.name) < name.size || strlen(copy.value) < value.size)
        tl_params_refuse(&self->params, -EINVAL, "'%s' holds a NUL byte", copy.name);
    else
        tl_params_add(&self->params, copy);
}

void tl_api_call_check_parameters(tl_api_call *self, const char *known)
{
    size_t count;
    const tl_param *given = tl_params_all(&self->params, &count);
    for (size_t i = 0; i < count; i++)
        if (!tl_word_is_among(tl_span_of(given[i].name), known, strncmp))
            tl_params_refuse(&self->params, -EINVAL,
                             "there is no parameter '%s' here; it takes: %s", given[i].name,
                             *known ? known : "none");
}

uint64_t tl_api_call_offset(tl_api_call *self, uint64_t total)
{
    int64_t offset = tl_param_number(&self->params, "offset", 0, -INT64_MAX, INT64_MAX);
    return offset < 0 ? total - MIN((uint64_t)-offset, total) : MIN((uint64_t)offset, total);
}

/* ---- Things in the store ---- */

int64_t tl_api_call_run(tl_api_call *self, const char *name)
{
    const char *text = tl_param_text(&self->params, name);
    int64_t run = 0;
    if (text && self->params.result == 0)
        self->params.result = tl_lookup_run(self->store, text, &run, &self->params.error);
    return run;
}

const char *tl_api_call_package(tl_api_call *self)
{
    const char *text = tl_param_text(&self->params, "package"), *package = NULL;
    if (text && self->params.result == 0)
        self->params.result = tl_lookup_package(self->store, text, &self->params.arena, &package,
                                                &self->params.error);
    return package;
}

tl_path_name tl_api_call_path(tl_api_call *self, const char *name, const char *task)
{
    const char *text = tl_param_needed(&self->params, name),
               *within = tl_param_text(&self->params, task);
    tl_path_name path = {0};
    if (self->params.result == 0)
        self->params.result = tl_lookup_path(self->store, self->run, text, within,
                                             &self->params.arena, &path, &self->params.error);
    return path;
}

void tl_api_call_open_rows(tl_api_call *self, const tl_path_name *path, tl_kept *kept)
{
    *kept = (tl_kept){0};
    bool last_rows;
    tl_row_source source = {self->run, *path, tl_tap_choice_read(&self->params, &last_rows)};
    if (self->params.result < 0)
        return;
    if (!last_rows && !source.tap)
        source.tap = tl_kept_best_tap(self->store, &source);
    self->params.result =
        last_rows ? tl_row_source_check_last_rows(&source, self->store, &self->params.error)
                  : tl_row_source_choose_tap(&source, self->store, &self->params.error);
    if (self->params.result == 0)
        self->params.result = tl_kept_open_source(kept, self->store, &source, &self->params.error);
    tl_overrides overrides = tl_overrides_read(&self->params);
    tl_rowset_override(&kept->rowset, &overrides);
}

void tl_api_call_end_with_notes(tl_api_call *self, tl_buffer *lines)
{
    tl_json_begin_array(&self->out, "notes");
    for (const char *line = tl_buffer_text(lines), *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        tl_json_span(&self->out, NULL, (tl_span){line, (size_t)(end - line)});
    }
    tl_json_end_array(&self->out);
    tl_json_end_object(&self->out);
    self->out.failed |= lines->failed;
    tl_buffer_free(lines);
}

void tl_api_call_ask(tl_api_call *self, Tapline__Request *request, int64_t *number)
{
    tl_client *client = NULL;
    if (self->params.result == 0)
        self->params.result =
            tl_client_open(&self->shared->options.home, &client, &self->params.error)
                ?: tl_client_ask(client, request, number, &self->params.error);
    tl_client_close(client);
}
