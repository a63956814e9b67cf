#include "collector/sql/grouping.h"

#include <stdlib.h>

#include "collector/sql/packed.h"

enum { LOOK_AHEAD = 16 };

typedef struct {
    uint32_t key;  /* where it is in `keys` */
    uint32_t rows; /* their number; once they are in order, where the next of them goes */
} group;

typedef struct {
    uint32_t group, row; /* where it is in `rows` */
} member;

static group *groups_of(const tl_grouping *self)
{
    return (group *)self->groups.values.data;
}

static int add_row(tl_grouping *self, tl_tapped *table, tl_scan *rows, size_t row, member *added,
                   tl_error *error)
{
    self->key.size = 0;
    int result = tl_pack_row(rows, table, self->key_columns, row, &self->key, error);
    if (result < 0)
        return result;
    *added = (member){tl_hash_table_add(&self->groups, tl_buffer_span(&self->key)),
                      (uint32_t)self->rows.size};
    if (added->group == TL_NO_KEY)
        return tl_fail_memory(error);
    group *own = &groups_of(self)[added->group];
    if (own->rows++ == 0) {
        own->key = (uint32_t)self->keys.size;
        tl_buffer_add(&self->keys, self->key.data, self->key.size);
    }
    tl_pack(&tl_sql_int(tl_scan_rowid(rows, table, row)), &self->rows);
    return tl_pack_row(rows, table, self->other_columns, row, &self->rows, error);
}

int tl_grouping_add(tl_grouping *self, tl_tapped *table, const tl_sql_shape *shape, tl_scan *rows,
                    tl_error *error)
{
    self->groups.value_size = sizeof(group);
    for (size_t i = 0; i < shape->term_count; i++)
        self->key_columns |= UINT64_C(1) << shape->terms[i].column;
    self->other_columns = shape->used & ~self->key_columns;

    member *members = tl_buffer_extend(&self->members, rows->count * sizeof *members);
    int result = members ? 0 : tl_fail_memory(error);
    for (size_t row = 0; row < rows->count && result == 0; row++)
        result = add_row(self, table, rows, row, &members[row], error);
    if (result < 0 || self->keys.failed)
        return result < 0 ? result : tl_fail_memory(error);

    /* The limit also keeps every place within 32 bits. */
    table->memory -= self->memory;
    self->memory = self->rows.size + 2 * (self->keys.size + self->members.size);
    return tl_scan_reserve(table, self->memory, error);
}

typedef struct {
    const tl_grouping *grouping;
    const tl_tapped *table;
    const tl_sql_shape *shape;
} ordering;

static int compare_groups(const void *left, const void *right, void *context)
{
    const ordering *by = context;
    const tl_grouping *self = by->grouping;
    tl_sql_value one[TL_SHAPE_COLUMNS_MAX], other[TL_SHAPE_COLUMNS_MAX];
    tl_unpack_row(self->keys.data + groups_of(self)[*(const uint32_t *)left].key, self->key_columns,
                  one);
    tl_unpack_row(self->keys.data + groups_of(self)[*(const uint32_t *)right].key,
                  self->key_columns, other);
    for (size_t i = 0; i < by->shape->term_count; i++) {
        size_t column = by->shape->terms[i].column;
        int sign = tl_sql_compare(by->table->columns[column].order, &one[column], &other[column]);
        if (sign)
            return by->shape->terms[i].descending ? -sign : sign;
    }
    return 0;
}

int tl_grouping_finish(tl_grouping *self, tl_tapped *table, const tl_sql_shape *shape,
                       tl_error *error)
{
    size_t count = self->groups.count;
    self->row_count = self->members.size / sizeof(member);
    self->group_order = calloc(count + 1, sizeof *self->group_order);
    self->row_order = calloc(self->row_count + LOOK_AHEAD, sizeof *self->row_order);
    if (!self->group_order || !self->row_order)
        return tl_fail_memory(error);
    for (uint32_t i = 0; i < count; i++)
        self->group_order[i] = i;
    qsort_r(self->group_order, count, sizeof *self->group_order, compare_groups,
            &(ordering){self, table, shape});

    group *groups = groups_of(self);
    for (uint32_t i = 0, start = 0; i < count; i++) {
        uint32_t rows = groups[self->group_order[i]].rows;
        groups[self->group_order[i]].rows = start;
        start += rows;
    }
    const member *members = (const member *)self->members.data;
    for (size_t i = 0; i < self->row_count; i++)
        self->row_order[groups[members[i].group].rows++] = members[i].row;
    tl_buffer_free(&self->members);
    return 0;
}

bool tl_grouping_next(tl_grouping *self)
{
    if (self->next_row == self->row_count)
        return false;
    if (self->next_row == self->group_end) {
        const group *next = &groups_of(self)[self->group_order[self->next_group++]];
        tl_unpack_row(self->keys.data + next->key, self->key_columns, self->values);
        self->group_end = next->rows;
    }
    __builtin_prefetch(self->rows.data + self->row_order[self->next_row + LOOK_AHEAD - 1]);
    tl_sql_value rowid = {0};
    const char *rest = tl_unpack(self->rows.data + self->row_order[self->next_row++], &rowid);
    self->rowid = rowid.integer;
    tl_unpack_row(rest, self->other_columns, self->values);
    return true;
}

void tl_grouping_free(tl_grouping *self, tl_tapped *table)
{
    table->memory -= self->memory;
    tl_hash_table_free(&self->groups);
    tl_buffer_free(&self->key);
    tl_buffer_free(&self->keys);
    tl_buffer_free(&self->rows);
    tl_buffer_free(&self->members);
    free(self->group_order);
    free(self->row_order);
    *self = (tl_grouping){0};
}
