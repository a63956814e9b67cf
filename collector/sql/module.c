#include "collector/sql/module.h"

#include <stdlib.h>

#include "collector/sql/declaration.h"
#include "collector/sql/grouping.h"
#include "collector/sql/join_index.h"
#include "collector/sql/parts.h"
#include "collector/sql/plan.h"
#include "collector/sql/thinning.h"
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
    tl_scan scanned;
    const tl_join_index *index; /* NULL in a scan */
    const tl_join_entry *entry;
    uint64_t hash;
    tl_grouping grouping;
    tl_thinning thinning;

    tl_scan *rows; /* NULL at the end */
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

enum { OWN_NAME = 2, FIRST_ARGUMENT };

static int read_overrides(table *self, int count, const char *const *arguments)
{
    tl_buffer text = {0};
    int result = 0;
    self->rows.overrides = count > FIRST_ARGUMENT + 1 ? (tl_overrides){0} : self->owner->overrides;
    for (int i = FIRST_ARGUMENT + 1; i < count && result == 0; i++) {
        text.size = 0;
        tl_sql_unquote(tl_span_of(arguments[i]), &text);
        result = tl_overrides_add(&self->rows.overrides, tl_buffer_text(&text), &self->rows.names,
                                  &self->error);
    }
    tl_buffer_free(&text);
    return result;
}

static int declare(table *self, sqlite3 *connection, int count, const char *const *arguments)
{
    tl_buffer name = {0}, declaration = {0};
    if (count > FIRST_ARGUMENT)
        tl_sql_unquote(tl_span_of(arguments[FIRST_ARGUMENT]), &name);
    else
        tl_buffer_add_text(&name, arguments[OWN_NAME]);
    int result = read_overrides(self, count, arguments);
    if (result == 0)
        result = tl_tapped_open(&self->rows, tl_buffer_text(&name), &self->error);
    if (result == 0 && count > FIRST_ARGUMENT + 1)
        result = tl_sql_tables_check(self->owner, &self->rows.overrides, &self->error);
    if (result == 0)
        result =
            tl_tapped_declare(&self->rows, self->owner->only_query, &declaration, &self->error);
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
    tl_sql_plan_free(&self->plan);
    tl_scan_free(&self->scanned, &owner->rows);
    tl_grouping_free(&self->grouping, &owner->rows);
    tl_thinning_free(&self->thinning);
    free(self);
    if (--owner->cursors == 0)
        forget_joins(owner);
    return SQLITE_OK;
}

/* Moves to the plan's next block that has rows for the first `conditions` of its conditions. */
static int next_block(cursor *self, size_t conditions)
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
        result = tl_scan_open(&self->scanned, &owner->rows, &owner->rows.blocks[plan->first++],
                              plan->conditions, conditions, &owner->error);
        if (result == 0 && self->scanned.count > 0 && plan->shape.kind == TL_TOP)
            result = tl_thinning_keep_top(&self->thinning, &owner->rows, &plan->shape,
                                          &self->scanned, &owner->error);
        if (result == 0 && self->scanned.count > 0)
            self->rows = &self->scanned;
    }
    return result;
}

/* Moves on from the row in hand, if need be, to one that SQLite should see. */
static int settle(cursor *self)
{
    table *owner = table_of(self);
    int result = 0;
    while (result == 0 && self->rows) {
        if (self->plan.shape.kind == TL_DISTINCT)
            result = tl_thinning_skip_repeats(&self->thinning, &owner->rows, &self->plan.shape,
                                              self->rows, &self->row, &owner->error);
        if (result < 0 || self->row < self->rows->count)
            break;
        result = next_block(self, self->plan.condition_count);
    }
    return result;
}

static int scan_rows(cursor *self)
{
    if (self->plan.shape.kind != TL_AS_STORED)
        tl_thinning_free(&self->thinning);
    int result = next_block(self, self->plan.condition_count);
    return result < 0 ? result : settle(self);
}

static int group_rows(cursor *self)
{
    table *owner = table_of(self);
    const tl_sql_shape *shape = &self->plan.shape;
    tl_grouping_free(&self->grouping, &owner->rows);
    int result = next_block(self, self->plan.condition_count);
    while (result == 0 && self->rows) {
        result = tl_grouping_add(&self->grouping, &owner->rows, shape, self->rows, &owner->error);
        if (result == 0)
            result = next_block(self, self->plan.condition_count);
    }
    if (result == 0)
        result = tl_grouping_finish(&self->grouping, &owner->rows, shape, &owner->error);
    self->rows = result == 0 && tl_grouping_next(&self->grouping) ? &self->scanned : NULL;
    return result;
}

static int build_index(cursor *self, tl_join_index *index)
{
    table *owner = table_of(self);
    int result = next_block(self, self->plan.constant_count);
    while (result == 0 && self->rows) {
        result = tl_join_index_add(index, &owner->rows, self->rows, self->plan.keys,
                                   self->plan.key_count, &owner->error);
        if (result == 0)
            result = next_block(self, self->plan.constant_count);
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

/* Equal hashes only make a match likely, and the index knows nothing of conditions that vary. */
static int next_match(cursor *self)
{
    table *owner = table_of(self);
    const tl_sql_plan *plan = &self->plan;
    while ((self->entry = tl_join_index_find(self->index, self->hash, self->entry))) {
        self->rows = tl_join_index_rows(self->index, self->entry->block);
        self->row = self->entry->row;
        size_t met = plan->constant_count;
        for (; met < plan->condition_count; met++) {
            tl_sql_value value;
            int result = tl_scan_value(self->rows, &owner->rows, plan->conditions[met].column,
                                       self->row, &value, &owner->error);
            if (result < 0)
                return result;
            if (!tl_sql_condition_admits(&plan->conditions[met], &value))
                break;
        }
        if (met == plan->condition_count)
            return 0;
    }
    self->rows = NULL;
    return 0;
}

static int look_up(cursor *self, tl_join_index *index)
{
    int result = index->buckets ? 0 : build_index(self, index);
    if (result < 0)
        return result;
    self->index = index;
    self->hash = 0;
    for (size_t i = 0; i < self->plan.key_count; i++)
        self->hash = tl_join_hash(self->hash, self->plan.keys[i].order, &self->plan.key_values[i]);
    return next_match(self);
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                  sqlite3_value **values)
{
    (void)count;
    cursor *self = (cursor *)base;
    table *owner = table_of(self);
    tl_sql_plan *plan = &self->plan;
    self->index = NULL;
    self->entry = NULL;
    if (tl_sql_plan_read(plan, &owner->rows, text, values) < 0)
        return SQLITE_NOMEM;
    if (plan->key_count > 0 && plan->first < plan->end) {
        lookups *earlier = find_lookups(owner, number, plan);
        if (!earlier)
            return SQLITE_NOMEM;
        if (earlier->asked)
            return status_of(owner, look_up(self, &earlier->index));
        earlier->asked = true;
    }
    return status_of(owner, plan->shape.kind == TL_GROUPED ? group_rows(self) : scan_rows(self));
}

static int next(sqlite3_vtab_cursor *base)
{
    cursor *self = (cursor *)base;
    if (self->index)
        return status_of(table_of(self), next_match(self));
    if (self->plan.shape.kind == TL_GROUPED)
        self->rows = tl_grouping_next(&self->grouping) ? self->rows : NULL;
    else if (++self->row == self->rows->count || self->plan.shape.kind == TL_DISTINCT)
        return status_of(table_of(self), settle(self));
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
    int result = 0;
    if (self->plan.shape.kind == TL_GROUPED)
        value = self->grouping.values[column];
    else
        result = tl_scan_value(self->rows, &owner->rows, (size_t)column, self->row, &value,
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
    cursor *self = (cursor *)base;
    /* A RIGHT JOIN asks, to mark each row that has a match. From then on it must see them all. */
    if (self->plan.shape.kind == TL_DISTINCT)
        self->plan.shape.kind = TL_AS_STORED;
    *rowid = self->plan.shape.kind == TL_GROUPED
                 ? self->grouping.rowid
                 : tl_scan_rowid(self->rows, &table_of(self)->rows, self->row);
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
};

tl_tapped *tl_sql_tables_next(const tl_sql_tables *self, const tl_tapped *previous)
{
    table *found = self->tables;
    if (previous)
        found = ((const table *)((const char *)previous - offsetof(table, rows)))->next;
    return found ? &found->rows : NULL;
}

int tl_sql_tables_check(const tl_sql_tables *self, const tl_overrides *overrides, tl_error *error)
{
    tl_buffer schemas = {0};
    for (const table *each = self->tables; each; each = each->next)
        for (size_t i = 0; i < each->rows.part_count; i++)
            tl_buffer_add(&schemas, &each->rows.parts[i].rowset.schema, sizeof(tl_schema));
    int result = schemas.failed ? tl_fail_memory(error)
                                : tl_overrides_check(overrides, (const tl_schema *)schemas.data,
                                                     schemas.size / sizeof(tl_schema), error);
    tl_buffer_free(&schemas);
    return result;
}
