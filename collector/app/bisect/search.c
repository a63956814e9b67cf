#include "collector/app/bisect/search.h"

static int try(tl_bisection *self, tl_row_choice rows)
{
    int result = self->fails(self->context, &rows);
    if (result <= 0)
        return result;
    tl_buffer list = {0};
    tl_buffer_add(&list, rows.listed, rows.listed_count * sizeof *rows.listed);
    if (list.failed)
        return -ENOMEM;
    tl_buffer_free(&self->best_list);
    self->best_list = list;
    self->best = rows;
    self->best.listed = (const size_t *)list.data;
    return 1;
}

/* Supposes that one row is to blame, so that if one half does not fail the other need not be tried.
 */
static int find_single_row(tl_bisection *self)
{
    size_t first = 0, end = self->best.end;
    while (end - first > 1) {
        size_t middle = first + (end - first) / 2;
        int result = try(self, (tl_row_choice){first, middle});
        if (result < 0)
            return result;
        if (result)
            end = middle;
        else
            first = middle;
    }
    return tl_row_choice_count(&self->best) == 1 ? 1 : try(self, (tl_row_choice){first, end});
}

/* Shortens the run of `best` as far as it still fails, so that the last row left in it is needed.
 */
static int shorten_run(tl_bisection *self, tl_row_choice rows)
{
    /* A failure that needs many rows mostly needs neighbours, so the next one is tried first. */
    bool neighbour = rows.listed_count > 1;
    for (size_t passes = rows.first; self->best.end - passes > 1; neighbour = false) {
        rows.end = neighbour ? self->best.end - 1 : passes + (self->best.end - passes) / 2;
        int result = try(self, rows);
        if (result < 0)
            return result;
        passes = result ? passes : rows.end;
    }
    return 0;
}

/* Finds the rows that are needed from the last to the first, until they fail by themselves. */
static int find_several_rows(tl_bisection *self)
{
    for (tl_row_choice rows = self->best;;) {
        int result = shorten_run(self, rows);
        if (result < 0)
            return result;
        size_t *needed =
            tl_buffer_extend(&self->needed, sizeof *needed) ? (size_t *)self->needed.data : NULL;
        if (!needed)
            return -ENOMEM;
        memmove(needed + 1, needed, rows.listed_count * sizeof *needed);
        *needed = --self->best.end;
        self->best.listed = rows.listed = needed;
        self->best.listed_count = ++rows.listed_count;
        if (self->best.end == rows.first)
            return 0;
        if ((result = try(self, (tl_row_choice){0, 0, needed, rows.listed_count})) != 0)
            return result;
    }
}

/* A row may have been needed only to undo the effect of another that has since been left out. */
static int drop_spare_rows(tl_bisection *self)
{
    tl_buffer others = {0};
    int result = 0;
    for (size_t spare = 1; result >= 0 && spare < self->best.listed_count; spare += !result) {
        const size_t *listed = self->best.listed, count = self->best.listed_count - 1;
        tl_buffer_clear(&others);
        tl_buffer_add(&others, listed, spare * sizeof *listed);
        tl_buffer_add(&others, listed + spare + 1, (count - spare) * sizeof *listed);
        result = others.failed ? -ENOMEM
                               : try(self, (tl_row_choice){0, 0, (size_t *)others.data, count});
    }
    tl_buffer_free(&others);
    return result;
}

int tl_bisection_run(tl_bisection *self)
{
    int result = find_single_row(self);
    if (result == 0 && (result = find_several_rows(self)) >= 0)
        result = drop_spare_rows(self);
    return result < 0 ? result : 0;
}

void tl_bisection_free(tl_bisection *self)
{
    tl_buffer_free(&self->best_list);
    tl_buffer_free(&self->needed);
}
