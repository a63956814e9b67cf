/* Findings about rows that a key has matched up. */
#include "collector/answers/diff/comparison.h"
#include "collector/answers/notes.h"

typedef struct {
    tl_sink sink;
    tl_table *table;
} collector;

static int collect(tl_sink *sink, const tl_value *row, tl_error *error)
{
    tl_table *table = ((collector *)sink)->table;
    tl_table_add(table, row);
    return table->cells.failed ? tl_fail_memory(error) : 0;
}

static int find_key(tl_comparison *self, const tl_tap_pair *taps, const char *name, size_t *index,
                    tl_error *error)
{
    int found = 0;
    for (int side = 0; side < TL_SIDES && found >= 0; side++)
        if ((found = tl_schema_find(&taps->kept[side].rowset.schema, name, error)) < 0)
            tl_error_prefix(error, "--key: in the tap of %s", tl_comparison_side(self, side));
    return found < 0 ? found : tl_shared_columns_find_key(&taps->columns, name, index, error);
}

static void note_keys(tl_comparison *self, const tl_keyed_counts *counts)
{
    tl_table *notes = &self->diff->sections[TL_DIFF_NOTES];
    for (int side = 0; side < TL_SIDES; side++) {
        if (counts->repeats[side])
            tl_remark(notes, "the key repeats in %s of %s",
                      tl_rows_words(counts->repeats[side]).text, tl_comparison_side(self, side));
        if (counts->null_keys[side])
            tl_remark(notes, "the key has a NULL in %s of %s, which matches only a NULL",
                      tl_rows_words(counts->null_keys[side]).text, tl_comparison_side(self, side));
    }
    if (counts->repeats[TL_BEFORE] || counts->repeats[TL_AFTER])
        tl_remark(notes, "rows with the same key are paired if identical, and then in their order");
}

static void report_counts(tl_comparison *self, const tl_tap_pair *taps,
                          const tl_keyed_counts *counts)
{
    static const char *const kinds[] = {"rows_removed", "rows_added", "rows_changed"};
    for (int change = 0; change < TL_ROW_CHANGES; change++) {
        self->summary[TL_DIFF_REMOVED + change] =
            (tl_value){.unsigned_integer = counts->rows[change]};
        if (counts->rows[change])
            tl_comparison_find(self,
                               (tl_finding){kinds[change], .weight = TL_WEIGHT_FEW,
                                            .harmless = !taps->alike && change != TL_ROW_CHANGED},
                               "%s %s", tl_rows_words(counts->rows[change]).text,
                               kinds[change] + strlen("rows_"));
    }
    self->summary[TL_DIFF_SAME] = (tl_value){.unsigned_integer = counts->same};
    for (size_t i = 0; i < taps->columns.count; i++)
        if (counts->cells[i])
            tl_table_add(&self->diff->sections[TL_DIFF_COLUMNS],
                         (tl_value[]){tl_text_value(taps->columns.fields[TL_AFTER][i].name),
                                      {.unsigned_integer = counts->cells[i]}});
    note_keys(self, counts);
}

static int find_keys(tl_comparison *self, const tl_tap_pair *taps, size_t *keys, tl_error *error)
{
    tl_buffer names = {0};
    int result = 0;
    for (size_t i = 0; i < self->request->key_count && result == 0; i++)
        if ((result = find_key(self, taps, self->request->keys[i], &keys[i], error)) == 0)
            tl_buffer_printf(&names, "%s%c", taps->columns.fields[TL_AFTER][keys[i]].name, 0);
    const char *list = tl_arena_copy(&self->arena, tl_buffer_span(&names).data, names.size);
    if (result == 0 && (!list || names.failed))
        result = tl_fail_memory(error);
    self->summary[TL_DIFF_KEY] = (tl_value){.text = {list, names.size}, .null = result < 0};
    tl_buffer_free(&names);
    return result;
}

int tl_compare_by_key(tl_comparison *self, const tl_tap_pair *taps, tl_error *error)
{
    const tl_diff_request *asked = self->request;
    size_t *keys = tl_arena_array(&self->arena, asked->key_count, sizeof *keys);
    tl_keyed_counts counts = {
        .cells = tl_arena_array(&self->arena, taps->columns.count + 1, sizeof(uint64_t))};
    int result = keys && counts.cells ? find_keys(self, taps, keys, error) : tl_fail_memory(error);
    collector own = {{collect}, &self->diff->sections[TL_DIFF_CELLS]};
    tl_keyed_request request = {
        .kept = {&taps->kept[TL_BEFORE], &taps->kept[TL_AFTER]},
        .columns = &taps->columns,
        .keys = keys,
        .key_count = asked->key_count,
        .limit = asked->limit,
        .sink = asked->cells ?: &own.sink,
        .memory = asked->memory ?: TL_KEYED_MEMORY,
        .window = asked->window,
    };
    if (result == 0)
        result = tl_keyed_compare(self->store, &request, &counts, error);
    if (result == 0)
        report_counts(self, taps, &counts);
    return result;
}
