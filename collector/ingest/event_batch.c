/* event_batch.c - the batch is a virtual table, so that one statement inserts any number of rows
 * with no values to bind. */
#include "collector/ingest/event_batch.h"

#include <stdlib.h>

#include "proto/wire/wire.h"

enum { MOST_ROWS = 2048 };

enum {
    TASK,
    CLOCK,
    TIME,
    TYPE,
    CODE,
    SUBCOMPONENT,
    MESSAGE,
    HELP_FILE,
    HELP_CONTEXT,
    PERCENT,
    COUNT
};
#define USUAL_COLUMNS "task, clock, time, type, code, subcomponent, message"
#define ALL_COLUMNS   USUAL_COLUMNS ", help_file, help_context, percent, count"

/* OR ROLLBACK: a statement that could be undone alone would keep a journal of its own. */
#define INSERT(columns, values)                                                                    \
    "INSERT OR ROLLBACK INTO events (run, " columns ") SELECT ?1, " values " FROM event_batch"

struct row {
    int64_t task, clock, time;
    const Tapline__Event *event;
};

struct tl_event_batch {
    sqlite3_vtab table;
    tl_store *store;
    int64_t run;
    bool unusual; /* a row has one of the rarer columns */
    bool varied;  /* the rows differ in task, type or subcomponent */
    size_t count;
    struct row rows[MOST_ROWS];
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct row *row, *end;
};

static int connect(sqlite3 *connection, void *batch, int count, const char *const *arguments,
                   sqlite3_vtab **table, char **error)
{
    (void)count, (void)arguments, (void)error;
    *table = batch;
    return sqlite3_declare_vtab(connection, "CREATE TABLE x (" ALL_COLUMNS ")");
}

static int disconnect(sqlite3_vtab *table)
{
    (void)table;
    return SQLITE_OK;
}

static int plan(sqlite3_vtab *table, sqlite3_index_info *choice)
{
    (void)table, (void)choice;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **base)
{
    (void)table;
    struct cursor *cursor = calloc(1, sizeof *cursor);
    *base = (sqlite3_vtab_cursor *)cursor;
    return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int first_row(sqlite3_vtab_cursor *base, int plan_number, const char *plan_text, int count,
                     sqlite3_value **arguments)
{
    (void)plan_number, (void)plan_text, (void)count, (void)arguments;
    const tl_event_batch *batch = (tl_event_batch *)base->pVtab;
    *(struct cursor *)base = (struct cursor){*base, batch->rows, batch->rows + batch->count};
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    ((struct cursor *)base)->row++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->row == ((struct cursor *)base)->end;
}

static tl_sql_value text_or_null(ProtobufCBinaryData text)
{
    return text.len ? tl_sql_span(tl_wire_span(text)) : tl_sql_null();
}

static inline tl_sql_value value_of(const struct row *row, int column)
{
    const Tapline__Event *event = row->event;
    switch (column) {
    case TASK:
        return tl_sql_int(row->task);
    case CLOCK:
        return tl_sql_int(row->clock);
    case TIME:
        return tl_sql_int(row->time);
    case TYPE:
        return tl_sql_int(event->type ?: TAPLINE__EVENT__TYPE__INFORMATION);
    case CODE:
        return tl_sql_int(event->code);
    case SUBCOMPONENT:
        return text_or_null(event->subcomponent);
    case MESSAGE:
        return tl_sql_span(tl_wire_span(event->description));
    case HELP_FILE:
        return text_or_null(event->help_file);
    case HELP_CONTEXT:
        return tl_sql_int_or_null(event->help_context);
    case PERCENT:
        return event->type == TAPLINE__EVENT__TYPE__PROGRESS ? tl_sql_int(event->percent)
                                                             : tl_sql_null();
    default:
        return tl_sql_int_or_null((int64_t)event->count);
    }
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    tl_sql_value value = value_of(((struct cursor *)base)->row, column);
    if (value.type == SQLITE_INTEGER)
        sqlite3_result_int64(result, value.integer);
    else if (value.type == SQLITE_TEXT)
        sqlite3_result_text(result, value.bytes.data, (int)value.bytes.size, SQLITE_STATIC);
    return SQLITE_OK;
}

static const sqlite3_module module = {
    .xConnect = connect,
    .xDisconnect = disconnect,
    .xBestIndex = plan,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = first_row,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = give_column,
};

tl_event_batch *tl_event_batch_new(tl_store *store)
{
    tl_event_batch *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->store = store;
    int status =
        sqlite3_create_module_v2(tl_store_connection(store), "event_batch", &module, self, free);
    return status == SQLITE_OK ? self : NULL;
}

/* SQLite asks for each value by a call, so it is asked for no more columns than it must be. */
void tl_event_batch_flush(tl_event_batch *self)
{
    const struct row *first = self->rows;
    if (self->count == 0)
        return;
    if (self->unusual)
        tl_store_run(self->store, INSERT(ALL_COLUMNS, ALL_COLUMNS), tl_sql_int(self->run));
    else if (self->varied)
        tl_store_run(self->store, INSERT(USUAL_COLUMNS, USUAL_COLUMNS), tl_sql_int(self->run));
    else
        tl_store_run(self->store, INSERT(USUAL_COLUMNS, "?2, clock, time, ?3, code, ?4, message"),
                     tl_sql_int(self->run), value_of(first, TASK), value_of(first, TYPE),
                     value_of(first, SUBCOMPONENT));
    self->count = 0;
    self->unusual = self->varied = false;
}

static bool are_alike(const Tapline__Event *one, const Tapline__Event *other)
{
    return one->type == other->type &&
           tl_span_equal(tl_wire_span(one->subcomponent), tl_wire_span(other->subcomponent));
}

void tl_event_batch_add(tl_event_batch *self, int64_t run, int64_t task, int64_t clock,
                        int64_t time, const Tapline__Event *event)
{
    const struct row *first = self->rows;
    self->run = run;
    self->rows[self->count++] = (struct row){task, clock, time, event};
    self->unusual |= event->help_file.len || event->help_context || event->count ||
                     event->type == TAPLINE__EVENT__TYPE__PROGRESS;
    self->varied = self->varied || task != first->task || !are_alike(event, first->event);
    if (self->count == MOST_ROWS)
        tl_event_batch_flush(self);
}
