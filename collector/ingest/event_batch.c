#include "collector/ingest/event_batch.h"

#include <stdlib.h>

#include "proto/wire.h"

enum { ROWS = 64, OWN_VALUES = 6, SHARED_VALUES = 2 };

/* OR ROLLBACK: a statement that could be undone alone would keep a journal of its own. */
#define INSERT                                                                                     \
    "INSERT OR ROLLBACK INTO events (run, task, clock, time, type, code, subcomponent, message"

struct tl_event_batch {
    tl_store *store;
    tl_buffer many_sql;
    size_t count;
    /* The run and the task, which the rows share; then each row's own; then the end mark. */
    tl_sql_value values[SHARED_VALUES + ROWS * OWN_VALUES + 1];
};

tl_event_batch *tl_event_batch_new(tl_store *store)
{
    tl_event_batch *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->store = store;
    tl_buffer_add_text(&self->many_sql, INSERT ") VALUES ");
    for (size_t i = 0; i < ROWS; i++)
        tl_buffer_printf(&self->many_sql, "%s(?1, ?2, ?, ?, ?, ?, ?, ?)", i ? ", " : "");
    if (*tl_buffer_text(&self->many_sql))
        return self;
    tl_event_batch_free(self);
    return NULL;
}

void tl_event_batch_free(tl_event_batch *self)
{
    if (self)
        tl_buffer_free(&self->many_sql);
    free(self);
}

static void insert_one(tl_event_batch *self, const tl_sql_value *own, const Tapline__Event *rare)
{
    bool progress = own[2].integer == TAPLINE__EVENT__TYPE__PROGRESS;
    tl_store_run(self->store,
                 INSERT ", help_file, help_context, percent, count)"
                        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 self->values[0], self->values[1], own[0], own[1], own[2], own[3], own[4], own[5],
                 rare->help_file.len ? tl_sql_span(tl_wire_span(rare->help_file)) : tl_sql_null(),
                 tl_sql_int_or_null(rare->help_context),
                 progress ? tl_sql_int(rare->percent) : tl_sql_null(),
                 tl_sql_int_or_null((int64_t)rare->count));
}

void tl_event_batch_flush(tl_event_batch *self)
{
    static const Tapline__Event ordinary = TAPLINE__EVENT__INIT;
    if (self->count == ROWS)
        tl_store_run_with(self->store, self->many_sql.data, self->values);
    else
        for (size_t i = 0; i < self->count; i++)
            insert_one(self, &self->values[SHARED_VALUES + i * OWN_VALUES], &ordinary);
    self->count = 0;
}

void tl_event_batch_add(tl_event_batch *self, int64_t run, int64_t task, int64_t clock,
                        int64_t time, const Tapline__Event *event)
{
    bool rare = event->help_file.len || event->help_context || event->count ||
                event->type == TAPLINE__EVENT__TYPE__PROGRESS;
    if (rare || task != self->values[1].integer)
        tl_event_batch_flush(self);
    self->values[0] = tl_sql_int(run);
    self->values[1] = tl_sql_int(task);

    tl_sql_value *own = &self->values[SHARED_VALUES + self->count * OWN_VALUES];
    own[0] = tl_sql_int(clock);
    own[1] = tl_sql_int(time);
    own[2] = tl_sql_int(event->type ?: TAPLINE__EVENT__TYPE__INFORMATION);
    own[3] = tl_sql_int(event->code);
    own[4] =
        event->subcomponent.len ? tl_sql_span(tl_wire_span(event->subcomponent)) : tl_sql_null();
    own[5] = tl_sql_span(tl_wire_span(event->description));
    if (rare)
        insert_one(self, own, event);
    else if (++self->count == ROWS)
        tl_event_batch_flush(self);
}
