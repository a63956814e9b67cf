/* run.c - taking a script's steps. */
#include <inttypes.h>
#include <stdlib.h>

#include "collector/tsql/functions/functions.h"
#include "collector/tsql/program.h"
#include "proto/base/clock.h"

typedef struct {
    tl_sql_value value;
    tl_buffer text;
} variable;

typedef struct {
    tl_sql_sink sink;
    tl_tsql_host *host;
    variable *variables;
    const tsql_step *step;
    tl_arena arena; /* of the step */

    /* What the step gave: the last of its rows, unless they are shown. */
    bool has_row;
    size_t width;
    tl_tsql_call call;
    tl_sql_value *shown;
    tl_buffer decimals;
    bool showing, failed;
} runner;

static int assign(variable *self, tl_sql_value value, tl_error *error)
{
    self->value = value;
    if (value.type != SQLITE_TEXT && value.type != SQLITE_BLOB)
        return 0;
    tl_buffer_clear(&self->text);
    tl_buffer_add(&self->text, value.bytes.data, value.bytes.size);
    self->value.bytes = tl_buffer_span(&self->text);
    return self->text.failed ? tl_fail_memory(error) : 0;
}

static int bind(runner *self, sqlite3_stmt *statement, tl_error *error)
{
    tl_moment now = {tl_wall_time(), .has_date = true, .has_zone = true};
    tl_buffer *text = &self->variables[0].text;
    tl_buffer_clear(text);
    tsql_time_write(now, tsql_type_of(TSQL_DATETIMEOFFSET), text);
    self->variables[0].value = tl_sql_span(tl_buffer_span(text));

    int status = text->failed;
    for (int i = sqlite3_bind_parameter_count(statement); i > 0 && status == SQLITE_OK; i--) {
        size_t number = strtoul(sqlite3_bind_parameter_name(statement, i) + 1, NULL, 10);
        tl_sql_value value = self->variables[number].value;
        if (value.type == SQLITE_INTEGER)
            status = sqlite3_bind_int64(statement, i, value.integer);
        else if (value.type == SQLITE_FLOAT)
            status = sqlite3_bind_double(statement, i, value.real);
        else if (value.type == SQLITE_TEXT || value.type == SQLITE_BLOB)
            status = sqlite3_bind_text64(statement, i, value.bytes.data, value.bytes.size,
                                         SQLITE_TRANSIENT, SQLITE_UTF8);
    }
    return status == SQLITE_OK ? 0 : tl_fail_memory(error);
}

static int begin(tl_sql_sink *sink, const char *const *unused, size_t width, tl_error *error)
{
    (void)unused;
    runner *self = (runner *)sink;
    self->shown = tl_arena_array(&self->arena, width, sizeof *self->shown);
    const char **names = tl_arena_array(&self->arena, width, sizeof *names);
    if (!self->shown || !names)
        return tl_fail_memory(error);
    for (size_t i = 0; i < width; i++) {
        const char *name = self->step->columns.items[i].name;
        if (!(names[i] = name ? name : tl_arena_printf(&self->arena, "column%zu", i + 1)))
            return tl_fail_memory(error);
    }
    self->showing = true;
    return self->host->sink->begin(self->host->sink, names, width, error);
}

/* A decimal is shown as text, with all its places. */
static int show(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    runner *self = (runner *)sink;
    const tsql_values *columns = &self->step->columns;
    tl_buffer_clear(&self->decimals);
    for (size_t i = 0; i < columns->count; i++) {
        if (tsql_check_overflow(row[i], columns->items[i].type, error) < 0)
            return -EINVAL;
        self->shown[i] = row[i];
        if (columns->items[i].type.kind != TSQL_DECIMAL || row[i].type == SQLITE_NULL)
            continue;
        size_t start = self->decimals.size;
        tsql_write_fixed(row[i], columns->items[i].type.scale, &self->decimals);
        self->shown[i] = tl_sql_span(((tl_span){NULL, self->decimals.size - start}));
    }
    if (self->decimals.failed)
        return tl_fail_memory(error);
    for (size_t i = 0, start = 0; i < columns->count; i++) {
        if (self->shown[i].type != row[i].type) {
            self->shown[i].bytes.data = self->decimals.data + start;
            start += self->shown[i].bytes.size;
        }
    }
    return self->host->sink->add(self->host->sink, self->shown, error);
}

static int show_rows(runner *self, sqlite3_stmt *statement, tl_error *error)
{
    self->sink = (tl_sql_sink){begin, show};
    self->showing = false;
    int result = tl_sql_run(self->host->sql, statement, &self->sink, error);
    return self->showing ? self->host->end_result(self->host, result, error) : result;
}

static int note_width(tl_sql_sink *sink, const char *const *names, size_t width, tl_error *error)
{
    (void)names, (void)error;
    ((runner *)sink)->width = width;
    return 0;
}

static int keep_argument(runner *self, tl_sql_value value, tl_tsql_argument *kept, tl_error *error)
{
    if (value.type == SQLITE_NULL)
        return 0;
    tl_buffer text = {0};
    tsql_write_plainly(value, &text);
    kept->text = text.failed ? NULL : tl_arena_text(&self->arena, tl_buffer_text(&text));
    kept->number = value.type == SQLITE_INTEGER ? value.integer : 0;
    tl_buffer_free(&text);
    return kept->text ? 0 : tl_fail_memory(error);
}

static int keep(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    runner *self = (runner *)sink;
    self->has_row = true;
    int result = 0;
    for (size_t i = 0; i < self->width && result == 0; i++)
        result = self->step->action == TSQL_ASSIGN
                     ? assign(&self->variables[self->step->columns.items[i].target->number], row[i],
                              error)
                     : keep_argument(self, row[i], &self->call.arguments[i], error);
    return result;
}

static int query(runner *self, tl_error *error)
{
    if (self->step->reads_catalog)
        self->host->catch_up(self->host);
    sqlite3_stmt *statement = NULL;
    self->sink = (tl_sql_sink){note_width, keep};
    int result = tl_sql_prepare(self->host->sql, self->step->sql, &statement, error);
    if (result == 0 && (result = bind(self, statement, error)) == 0)
        result = self->step->action == TSQL_SHOW
                     ? show_rows(self, statement, error)
                     : tl_sql_run(self->host->sql, statement, &self->sink, error);
    sqlite3_finalize(statement);
    return result;
}

static int call(runner *self, tl_error *error)
{
    const tsql_step *step = self->step;
    int result = step->procedure->run(&self->call, error);
    if (result < 0)
        return result;
    self->failed |= result;
    self->variables[step->output].value = tl_sql_int(self->call.output);
    return 0;
}

/* The statement has ended by now, so nothing here keeps the store in a transaction. */
static int act(runner *self, tl_error *error)
{
    enum { GREATEST_INFORMATION = 10 };
    const tl_tsql_argument *row = self->call.arguments;
    const char *text = row[0].text ? row[0].text : "";
    tsql_action action = self->step->action;
    tl_moment delay;
    if (!self->has_row)
        return 0;
    if (action == TSQL_CALL)
        return call(self, error);
    if (action == TSQL_RAISE && row[1].number > GREATEST_INFORMATION)
        return tl_fail(error, -EINVAL, "error %" PRId64 ": %s", row[2].number, text);
    if (action == TSQL_RAISE || action == TSQL_PRINT)
        self->host->print(text);
    if (action == TSQL_WAIT && tl_moment_parse(tl_span_of(text), &delay) == 0)
        tl_sleep((int64_t)delay.nanoseconds);
    return 0;
}

/* Gives a CATCH its variables. The number is at the start of the message, if it has one. */
static int catch_error(runner *self, tl_error *error)
{
    const tl_tsql_argument *row = self->call.arguments;
    bool raised = self->step->action == TSQL_RAISE && self->has_row;
    char *text = error->text;
    long number = strncmp(text, "error ", strlen("error ")) == 0
                      ? strtol(text + strlen("error "), &text, 10)
                      : 50000;
    text += text != error->text && *text == ':' ? strlen(": ") : 0;
    variable *parts = &self->variables[self->step->handler->first_variable];
    parts[TSQL_ERROR_NUMBER].value = tl_sql_int(number);
    parts[TSQL_ERROR_SEVERITY].value = tl_sql_int(raised ? row[TSQL_ERROR_SEVERITY].number : 16);
    parts[TSQL_ERROR_STATE].value = tl_sql_int(raised ? row[TSQL_ERROR_STATE].number : 1);
    parts[TSQL_ERROR_LINE].value = tl_sql_int(self->step->line);
    return assign(&parts[TSQL_ERROR_MESSAGE], tl_sql_text(text), error);
}

/* Sets `next`, unless that is the step after this one. */
static int take_step(runner *self, size_t *next, tl_error *error)
{
    const tsql_step *step = self->step;
    self->has_row = false;
    self->call = (tl_tsql_call){0};
    tl_arena_clear(&self->arena);
    for (size_t i = step->output; step->action == TSQL_CLEAR && i < step->next; i++)
        self->variables[i].value = tl_sql_null();
    int result = step->sql ? query(self, error) ?: act(self, error) : 0;
    if (step->action == TSQL_BRANCH && !self->has_row)
        *next = step->next;
    /* A CATCH must not hide that results could not be written. */
    if (result == 0 || !step->handler || (step->action == TSQL_SHOW && result != -EINVAL))
        return result;
    *next = step->handler->step;
    return catch_error(self, error);
}

int tl_tsql_run(tl_tsql *script, tl_error *error)
{
    runner self = {.host = script->host,
                   .variables = calloc(script->variable_count, sizeof *self.variables)};
    if (!self.variables)
        return tl_fail_memory(error);
    int result = 0;
    for (size_t next = 0; result == 0 && next < script->steps.count;) {
        self.step = &script->steps.items[next++];
        if ((result = take_step(&self, &next, error)) < 0)
            tl_error_prefix(error, "line %d", self.step->line);
    }
    for (size_t i = 0; i < script->variable_count; i++)
        tl_buffer_free(&self.variables[i].text);
    free(self.variables);
    tl_buffer_free(&self.decimals);
    tl_arena_free(&self.arena);
    return result < 0 ? result : self.failed;
}
