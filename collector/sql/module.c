#include "collector/sql/module.h"

#include <stdlib.h>

#include "collector/sql/columns.h"
#include "collector/sql/join_index.h"
#include "collector/sql/order.h"
#include "collector/sql/parts.h"
#include "collector/sql/plan.h"
#include "collector/sql/token.h"

typedef struct {
    bool asked; /* one look-up is a scan; an index pays from the second on */
    tl_join_index index;
} lookups;

/* What one plan has looked up. It outlives a cursor, as a subquery has a new one for each row. */
typedef struct join {
    struct join *next;
    int plan;
    lookups of[]; /* a run, at the number of its first block; all runs, at `block_count` */
} join;

typedef struct tl_sql_table {
    sqlite3_vtab base;
    tl_sql_tables *owner;
    struct tl_sql_table *next;
    tl_tapped rows;
    int plans, cursors;
    join *joins;
    tl_error error;
} table;

typedef struct {
    sqlite3_vtab_cursor base;
    tl_sql_plan plan;
    sqlite3_value *values[TL_PLAN_TERMS_MAX]; /* of a scan's conditions */
    tl_block_rows scanned;
    const tl_join_index *index; /* NULL in a scan */
    const tl_join_entry *entry;

    tl_block_rows *rows; /* NULL at the end */
    size_t row;
} cursor;

static table *table_of(const cursor *self)
{
    return (table *)self->base.pVtab;
}

static int status_of(table *self, int result)
{
    if (result >= 0)
        return SQLITE_OK;
    sqlite3_free(self->base.zErrMsg);
    self->base.zErrMsg = sqlite3_mprintf("%s", self->error.text);
    return SQLITE_ERROR;
}

static int disconnect(sqlite3_vtab *base)
{
    table *self = (table *)base, **link = &self->owner->tables;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    tl_tapped_close(&self->rows);
    free(self);
    return SQLITE_OK;
}

static int declare(table *self, sqlite3 *connection, int count, const char *const *arguments)
{
    enum { OWN_NAME = 2, FIRST_ARGUMENT };
    tl_buffer name = {0}, declaration = {0};
    if (count > FIRST_ARGUMENT)
        tl_sql_unquote(tl_span_of(arguments[FIRST_ARGUMENT]), &name);
    else
        tl_buffer_add_text(&name, arguments[OWN_NAME]);
    int result = tl_tapped_open(&self->rows, tl_buffer_text(&name), &self->error);
    self->rows.memory_limit = self->owner->memory;
    if (result == 0)
        tl_columns_declare(&self->rows, &declaration);
    if (result == 0 && sqlite3_declare_vtab(connection, tl_buffer_text(&declaration)) != SQLITE_OK)
        result = tl_fail(&self->error, -EINVAL, "%s", sqlite3_errmsg(connection));
    tl_buffer_free(&name);
    tl_buffer_free(&declaration);
    return result;
}

static int connect(sqlite3 *connection, void *owner, int count, const char *const *arguments,
                   sqlite3_vtab **made, char **message)
{
    table *self = calloc(1, sizeof *self);
    if (!self)
        return SQLITE_NOMEM;
    self->owner = owner;
    self->rows.reader.store = self->owner->store;
    self->next = self->owner->tables;
    self->owner->tables = self;
    if (declare(self, connection, count, arguments) < 0) {
        *message = sqlite3_mprintf("%s", self->error.text);
        disconnect(&self->base);
        return SQLITE_ERROR;
    }
    *made = &self->base;
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    table *self = (table *)base;
    info->idxNum = ++self->plans;
    return tl_sql_plan_choose(&self->rows, info);
}

static int find_function(sqlite3_vtab *base, int count, const char *name,
                         void (**function)(sqlite3_context *, int, sqlite3_value **), void **data)
{
    (void)base, (void)count, (void)data;
    *function = tl_sql_give_true;
    return tl_sql_plan_operator(name);
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **made)
{
    table *self = (table *)base;
    int result = self->cursors ? 0 : tl_tapped_refresh(&self->rows, &self->error);
    if (result < 0)
        return status_of(self, result);
    cursor *opened = calloc(1, sizeof *opened);
    if (!opened)
        return SQLITE_NOMEM;
    self->cursors++;
    *made = &opened->base;
    return SQLITE_OK;
}

static void forget_joins(table *self)
{
    while (self->joins) {
        join *first = self->joins;
        self->joins = first->next;
        for (size_t i = 0; i <= self->rows.block_count; i++)
            tl_join_index_free(&first->of[i].index, &self->rows);
        free(first);
    }
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    cursor *self = (cursor *)base;
    table *owner = table_of(self);
    for (size_t i = 0; i < TL_PLAN_TERMS_MAX; i++)
        sqlite3_value_free(self->values[i]);
    tl_block_rows_free(&self->scanned, &owner->rows);
    free(self);
    if (--owner->cursors == 0)
        forget_joins(owner);
    return SQLITE_OK;
}

/* Moves to the plan's next block that has rows for it. */
static int next_block(cursor *self)
{
    table *owner = table_of(self);
    const tl_sql_tables *tables = owner->owner;
    tl_sql_plan *plan = &self->plan;
    int result = 0;
    self->rows = NULL;
    self->row = 0;
    while (result == 0 && !self->rows && plan->first < plan->end) {
        if (tables->should_stop && tables->should_stop(tables->context))
            return tl_fail(&owner->error, -EINTR, "interrupted");
        result =
            tl_block_rows_open(&self->scanned, &owner->rows, &owner->rows.blocks[plan->first++],
                               plan->conditions, plan->condition_count, &owner->error);
        if (result == 0 && self->scanned.count > 0)
            self->rows = &self->scanned;
    }
    return result;
}

static int start_scan(cursor *self, const char *plan, int count, sqlite3_value **values)
{
    table *owner = table_of(self);
    for (int i = 0; i < count; i++) {
        sqlite3_value_free(self->values[i]);
        if (!(self->values[i] = sqlite3_value_dup(values[i])))
            return tl_fail_memory(&owner->error);
    }
    tl_sql_plan_read(&self->plan, &owner->rows, plan, self->values, false);
    return next_block(self);
}

static int build_index(cursor *self, tl_join_index *index)
{
    table *owner = table_of(self);
    int result = next_block(self);
    while (result == 0 && self->rows) {
        result = tl_join_index_add(index, &owner->rows, self->rows, self->plan.keys,
                                   self->plan.key_count, &owner->error);
        if (result == 0)
            result = next_block(self);
    }
    if (result == 0)
        result = tl_join_index_finish(index, &owner->error);
    if (result < 0)
        tl_join_index_free(index, &owner->rows);
    return result;
}

static lookups *find_lookups(table *self, int number, const tl_sql_plan *plan)
{
    size_t blocks = self->rows.block_count;
    join *found = self->joins;
    while (found && found->plan != number)
        found = found->next;
    if (!found && (found = calloc(1, sizeof *found + (blocks + 1) * sizeof *found->of))) {
        found->next = self->joins;
        found->plan = number;
        self->joins = found;
    }
    return found ? &found->of[plan->one_run ? plan->first : blocks] : NULL;
}

static void next_match(cursor *self)
{
    self->entry = tl_join_index_find(self->index, self->plan.hash, self->entry);
    self->rows = self->entry ? tl_join_index_rows(self->index, self->entry->block) : NULL;
    self->row = self->entry ? self->entry->row : 0;
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                  sqlite3_value **values)
{
    cursor *self = (cursor *)base;
    table *owner = table_of(self);
    self->index = NULL;
    self->entry = NULL;
    tl_sql_plan_read(&self->plan, &owner->rows, plan, values, true);
    if (self->plan.key_count == 0 || self->plan.first >= self->plan.end)
        return status_of(owner, start_scan(self, plan, count, values));

    lookups *earlier = find_lookups(owner, number, &self->plan);
    if (!earlier)
        return SQLITE_NOMEM;
    if (!earlier->asked) {
        earlier->asked = true;
        return status_of(owner, start_scan(self, plan, count, values));
    }
    int result = earlier->index.buckets ? 0 : build_index(self, &earlier->index);
    if (result == 0) {
        self->index = &earlier->index;
        next_match(self);
    }
    return status_of(owner, result);
}

static int next(sqlite3_vtab_cursor *base)
{
    cursor *self = (cursor *)base;
    if (self->index)
        next_match(self);
    else if (++self->row == self->rows->count)
        return status_of(table_of(self), next_block(self));
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((cursor *)base)->rows;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    cursor *self = (cursor *)base;
    table *owner = table_of(self);
    tl_sql_value value;
    int result = tl_block_rows_value(self->rows, &owner->rows, (size_t)column, self->row, &value,
                                     &owner->error);
    /* Text is copied: min() and max() would keep a pointer to it past the block. */
    if (value.type == SQLITE_TEXT)
        sqlite3_result_text(context, value.bytes.data, (int)value.bytes.size, SQLITE_TRANSIENT);
    else if (value.type == SQLITE_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == SQLITE_FLOAT)
        sqlite3_result_double(context, value.real);
    else if (value.type == SQLITE_BLOB)
        sqlite3_result_blob(context, value.bytes.data, (int)value.bytes.size, SQLITE_TRANSIENT);
    return status_of(owner, result);
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    const cursor *self = (cursor *)base;
    const tl_block_rows *rows = self->rows;
    *rowid = (rows->block - table_of(self)->rows.blocks) * TL_BLOCK_ROWS_MAX +
             (sqlite3_int64)(rows->chosen ? rows->chosen[self->row] : self->row);
    return SQLITE_OK;
}

const sqlite3_module tl_sql_module = {
    .xCreate = connect,
    .xConnect = connect,
    .xBestIndex = best_index,
    .xDisconnect = disconnect,
    .xDestroy = disconnect,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_rowid,
    .xFindFunction = find_function,
};

tl_tapped *tl_sql_tables_next(const tl_sql_tables *self, const tl_tapped *previous)
{
    table *found = self->tables;
    if (previous)
        found = ((const table *)((const char *)previous - offsetof(table, rows)))->next;
    return found ? &found->rows : NULL;
}
