#include "agent/runtime/components/common/columns.h"

#include <strings.h>

int tl_entry_read(const tl_step *step, const tl_node *entry, const tl_key *keys,
                  const tl_node **found, tl_error *error)
{
    if (entry->shape == TL_NODE_TEXT)
        found[0] = entry;
    else if (entry->shape != TL_NODE_NULL)
        return tl_node_match(entry, "column", &(tl_key_set){keys, found}, 1, step->context->arena,
                             error);
    if (keys->required && !found[0])
        return tl_refuse(entry->place, error, "'%s' needs its '%s'", entry->name, keys->name);
    return 0;
}

int tl_column_find(tl_schema columns, const tl_node *name, const tl_node *entry, tl_error *error)
{
    return tl_at((name ? name : entry)->place,
                 tl_schema_find(&columns, name ? name->text : entry->name, error), error);
}

int tl_column_find_in_inputs(const tl_step *step, const char *name, const tl_node *entry,
                             int *found, tl_error *error)
{
    size_t inputs = step->component->input_count;
    bool listed = entry && entry->shape != TL_NODE_NULL && entry->shape != TL_NODE_TEXT;
    if (listed && (entry->shape != TL_NODE_LIST || entry->count != inputs))
        return tl_refuse(entry->place, error,
                         "'%s' takes a list with a column for each of %zu inputs", name, inputs);
    for (size_t input = 0; input < inputs; input++) {
        tl_schema columns = tl_step_input(step, input);
        const tl_node *given = listed ? &entry->items[input] : NULL;
        if (!given)
            found[input] = tl_schema_find(
                &columns, entry && entry->shape == TL_NODE_TEXT ? entry->text : name, NULL);
        else if (given->shape != TL_NODE_TEXT)
            found[input] = -ENOENT;
        else if ((found[input] = tl_column_find(columns, given, NULL, error)) < 0)
            return found[input];
    }
    return 0;
}

int tl_column_find_ordered(const tl_step *step, tl_schema columns, const tl_node *name,
                           bool *descending, tl_error *error)
{
    static const char *const directions[] = {" asc", " desc", " ascending", " descending"};
    const char *text = name->text, *last_word = strrchr(text, ' ');
    int column = tl_schema_find(&columns, text, NULL);
    for (size_t i = 0; column < 0 && last_word && i < TL_COUNT(directions); i++) {
        if (strcasecmp(last_word, directions[i]) != 0)
            continue;
        if (!(text = tl_arena_copy(step->context->arena, text, (size_t)(last_word - text))))
            return tl_fail_memory(error);
        *descending = i % 2;
        break;
    }
    return tl_at(name->place, tl_schema_find(&columns, text, error), error);
}

int tl_row_shape_open(tl_row_shape *self, const tl_step *step, tl_schema inherited, size_t extra,
                      tl_error *error)
{
    tl_arena *arena = step->context->arena;
    size_t room = inherited.width + extra;
    *self = (tl_row_shape){
        .fields = tl_arena_array(arena, room, sizeof *self->fields),
        .columns = tl_arena_array(arena, room, sizeof *self->columns),
        .sources = tl_arena_array(arena, room, sizeof *self->sources),
        .width = inherited.width,
        .inherited = inherited.width,
        .input = inherited,
    };
    if (!self->fields || !self->columns || !self->sources)
        return tl_fail_memory(error);
    for (size_t i = 0; i < inherited.width; i++) {
        self->fields[i] = inherited.fields[i];
        self->sources[i] = i;
    }
    return 0;
}

int tl_row_shape_place(tl_row_shape *self, const char *name, tl_field type, tl_error *error)
{
    int column = tl_schema_has(&self->input, name) ? tl_schema_find(&self->input, name, error)
                                                   : (int)self->width;
    if (column < 0)
        return column;
    if (column == TL_COLUMNS_MAX)
        return tl_fail(error, -EINVAL, "a path has at most %d columns", TL_COLUMNS_MAX);
    tl_field *field = &self->fields[column];
    *field = (tl_field){field->name ? field->name : name, type.type, type.scale};
    self->width += column == (int)self->width;
    return column;
}

int tl_row_shape_choose(tl_row_shape *self, const tl_step *step, const tl_node *map,
                        tl_schema input, tl_error *error)
{
    static const tl_key keys[] = {{"from"}, {0}};
    if (!map)
        return tl_row_shape_open(self, step, input, 0, error);
    int result = tl_row_shape_open(self, step, (tl_schema){0}, map->count, error);
    for (const tl_node *entry = map->items; result >= 0 && self->width < map->count; entry++) {
        const tl_node *from = NULL;
        if ((result = tl_entry_read(step, entry, keys, &from, error)) < 0 ||
            (result = tl_column_find(input, from, entry, error)) < 0)
            break;
        self->sources[self->width] = (size_t)result;
        result = tl_row_shape_place(self, entry->name, input.fields[result], error);
    }
    return result < 0 ? result : 0;
}

tl_batch tl_row_shape_pick(tl_row_shape *self, const tl_batch *batch)
{
    for (size_t i = 0; i < self->width; i++)
        self->columns[i] = batch->columns[self->sources[i]];
    return tl_row_shape_batch(self, batch->rows);
}

void tl_gather_either(tl_column_builder *out, tl_picks first, tl_picks second, size_t count)
{
    for (size_t start = 0, end; start < count; start = end) {
        bool missing = first.rows[start] == TL_NO_ROW;
        for (end = start + 1; end < count && (first.rows[end] == TL_NO_ROW) == missing;)
            end++;
        tl_picks picks = missing ? second : first;
        if (picks.column)
            tl_column_builder_gather(out, picks.column, picks.rows + start, end - start);
        for (size_t i = start; !picks.column && i < end; i++)
            tl_column_builder_add_null(out);
    }
}
