#include "collector/web/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/client/client.h"
#include "collector/rows/local_time.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"
#include "collector/web/download.h"
#include "proto/base/names.h"
#include "proto/value/json_text.h"

bool tl_api_call_take(tl_api_call *self, int result)
{
    self->result = self->result ?: MIN(result, 0);
    return self->result == 0;
}

void tl_api_call_refuse(tl_api_call *self, int code, const char *format, ...)
{
    if (self->result < 0)
        return;
    self->result = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->error.text, sizeof self->error.text, format, arguments);
    va_end(arguments);
}

void tl_api_call_free(tl_api_call *self)
{
    if (!self)
        return;
    tl_download_close(self->download);
    tl_buffer_free(&self->parameters);
    tl_buffer_free(&self->body);
    tl_buffer_free(&self->out);
    tl_arena_free(&self->arena);
    free(self);
}

/* ---- Parameters ---- */

static const tl_api_call_parameter *parameters_of(const tl_api_call *self, size_t *count)
{
    *count = self->parameters.size / sizeof(tl_api_call_parameter);
    return (const tl_api_call_parameter *)self->parameters.data;
}

void tl_api_call_add_parameter(tl_api_call *self, tl_span name, tl_span value)
{
    if (value.size == 0)
        return;
    tl_api_call_parameter copy = {tl_arena_copy(&self->arena, name.data, name.size),
                                  tl_arena_copy(&self->arena, value.data, value.size)};
    if (copy.name && copy.value)
        tl_buffer_add(&self->parameters, &copy, sizeof copy);
    if (!copy.name || !copy.value || self->parameters.failed)
        tl_api_call_refuse(self, -ENOMEM, "out of memory");
    else if (strlen(copy.name) < name.size || strlen(copy.value) < value.size)
        tl_api_call_refuse(self, -EINVAL, "'%s' holds a NUL byte", copy.name);
}

void tl_api_call_check_parameters(tl_api_call *self, const char *known)
{
    size_t count;
    const tl_api_call_parameter *given = parameters_of(self, &count);
    for (size_t i = 0; i < count; i++)
        if (!tl_word_is_among(tl_span_of(given[i].name), known, strncmp))
            tl_api_call_refuse(self, -EINVAL, "there is no parameter '%s' here; it takes: %s",
                               given[i].name, *known ? known : "none");
}

char **tl_api_call_list(tl_api_call *self, const char *name, size_t *count)
{
    size_t all;
    const tl_api_call_parameter *given = parameters_of(self, &all);
    char **values = tl_arena_array(&self->arena, all + 1, sizeof(char *));
    if (!values)
        tl_api_call_refuse(self, -ENOMEM, "out of memory");
    *count = 0;
    for (size_t i = 0; values && i < all; i++)
        if (strcmp(given[i].name, name) == 0)
            values[(*count)++] = given[i].value;
    return *count ? values : NULL;
}

char *tl_api_call_text(tl_api_call *self, const char *name)
{
    size_t count;
    char **values = tl_api_call_list(self, name, &count);
    if (count > 1)
        tl_api_call_refuse(self, -EINVAL, "'%s' is given more than once", name);
    return values ? values[0] : NULL;
}

char *tl_api_call_needed(tl_api_call *self, const char *name)
{
    char *text = tl_api_call_text(self, name);
    if (!text)
        tl_api_call_refuse(self, -EINVAL, "the parameter '%s' is missing", name);
    return text ?: "";
}

int64_t tl_api_call_number(tl_api_call *self, const char *name, int64_t usual, int64_t least,
                           int64_t most)
{
    const char *text = tl_api_call_text(self, name);
    if (!text)
        return usual;
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (!*end && !errno && number >= least && number <= most)
        return number;
    tl_api_call_refuse(self, -EINVAL,
                       "'%s' takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name,
                       least, most, text);
    return usual;
}

bool tl_api_call_flag(tl_api_call *self, const char *name)
{
    static const char *const words[] = {"0", "1", "false", "true"};
    return tl_api_call_choice(self, name, words, TL_COUNT(words)) % 2;
}

int tl_api_call_choice(tl_api_call *self, const char *name, const char *const *words, size_t count)
{
    const char *text = tl_api_call_text(self, name);
    int index =
        text && self->result == 0 ? tl_name_choose(name, text, words, count, &self->error) : 0;
    return tl_api_call_take(self, index) ? index : 0;
}

int64_t tl_api_call_time(tl_api_call *self, const char *name)
{
    const char *text = tl_api_call_text(self, name);
    int64_t time = 0;
    tl_error error;
    if (text && tl_local_time_parse(text, tl_wall_time(), &time, &error) < 0)
        tl_api_call_refuse(self, -EINVAL, "%s: %s", name, error.text);
    return time;
}

uint64_t tl_api_call_offset(tl_api_call *self, uint64_t total)
{
    int64_t offset = tl_api_call_number(self, "offset", 0, -INT64_MAX, INT64_MAX);
    return offset < 0 ? total - MIN((uint64_t)-offset, total) : MIN((uint64_t)offset, total);
}

/* ---- Things in the store ---- */

int64_t tl_api_call_run(tl_api_call *self, const char *name)
{
    const char *text = tl_api_call_text(self, name);
    int64_t run = 0;
    if (text && self->result == 0)
        self->result = tl_lookup_run(self->store, text, &run, &self->error);
    return run;
}

const char *tl_api_call_package(tl_api_call *self)
{
    const char *text = tl_api_call_text(self, "package"), *package = NULL;
    if (text && self->result == 0)
        self->result = tl_lookup_package(self->store, text, &self->arena, &package, &self->error);
    return package;
}

tl_path_name tl_api_call_path(tl_api_call *self, const char *name, const char *task)
{
    const char *text = tl_api_call_needed(self, name), *within = tl_api_call_text(self, task);
    tl_path_name path = {0};
    if (self->result == 0)
        self->result =
            tl_lookup_path(self->store, self->run, text, within, &self->arena, &path, &self->error);
    return path;
}

void tl_api_call_open_rows(tl_api_call *self, const tl_path_name *path, tl_kept *kept)
{
    *kept = (tl_kept){0};
    tl_row_source source = {self->run, *path, tl_api_call_id(self, "tap")};
    bool last_rows = tl_api_call_flag(self, "last_rows");
    if (last_rows && source.tap)
        tl_api_call_refuse(self, -EINVAL, "the last rows belong to no tap; leave out 'tap'");
    if (self->result < 0)
        return;
    if (!last_rows && !source.tap)
        source.tap = tl_kept_best_tap(self->store, &source);
    self->result = last_rows ? tl_row_source_check_last_rows(&source, self->store, &self->error)
                             : tl_row_source_choose_tap(&source, self->store, &self->error);
    if (self->result == 0)
        self->result = tl_kept_open_source(kept, self->store, &source, &self->error);
}

void tl_api_call_add_notes(tl_api_call *self, const tl_buffer *lines)
{
    tl_buffer_add_text(&self->out, ",\"notes\":[");
    for (tl_span rest = tl_buffer_span(lines); rest.size > 0;) {
        const char *end = memchr(rest.data, '\n', rest.size);
        tl_span line = tl_span_first(rest, end ? (size_t)(end - rest.data) : rest.size);
        tl_json_string(line, &self->out);
        rest = tl_span_after(rest, line.size + (end != NULL));
        tl_buffer_add(&self->out, ",", rest.size > 0);
    }
    tl_buffer_add_byte(&self->out, ']');
    self->out.failed |= lines->failed;
}

void tl_api_call_ask(tl_api_call *self, Tapline__Request *request, int64_t *number)
{
    tl_client *client = NULL;
    if (self->result == 0)
        self->result = tl_client_open(&self->shared->options.home, &client, &self->error)
                           ?: tl_client_ask(client, request, number, &self->error);
    tl_client_close(client);
}
