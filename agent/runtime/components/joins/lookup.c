/* The lookup: adds a reference's columns to the rows that match. It holds the whole reference in
 * memory, or asks the database about each row. */
#include "agent/runtime/components/common/keys.h"
#include "agent/runtime/components/joins/cache.h"
#include "agent/runtime/database/reader.h"
#include "proto/base/hash_table.h"

#define NO_MATCH_FOUND 0xC020901E

enum { ON, REFERENCE_ON, COLUMNS, CONNECTION, QUERY, TYPES, CACHE, IGNORE_CASE, NO_MATCH, HELD };

static const tl_key keys[] = {
    [ON] = {"on", TL_KEY_NAMES, true},
    [REFERENCE_ON] = {"reference_on", TL_KEY_NAMES},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    [CONNECTION] = {"connection"},
    [QUERY] = {"query"},
    [TYPES] = {"types", TL_KEY_COLUMNS},
    [CACHE] = {"cache"},
    [IGNORE_CASE] = {"ignore_case", TL_KEY_BOOL},
    [NO_MATCH] = {"no_match"},
    [HELD] = {"rows"},
    {"on_error"},
    {"on_truncation"},
    {0},
};

enum { ROWS, REFERENCE };    /* the inputs */
enum { MATCHED, UNMATCHED }; /* the outputs */
enum { FULL_CACHE, PARTIAL_CACHE, NO_CACHE };
enum { PARTIAL_CACHE_BYTES = 64 << 20 };

typedef struct {
    tl_db_reader *reader;
    tl_recordset *held; /* the reference, if a variable holds it */
    int cache;
    tl_keys keys[2];
    tl_hash_table table;
    tl_row_shape copied, output; /* the sources of the second are indexes in the first */
    tl_builder kept;             /* what is copied, for each key of the table */
    tl_builder found;            /* and for each row of a batch */

    bool misses_are_errors;
    tl_buffer answers, asked; /* if it asks: the kept row for each key, and for each row */
} lookup;

static int read_types(const tl_step *step, tl_schema *declared, tl_error *error)
{
    const tl_node *map = step->settings[TYPES].node;
    size_t count = map ? map->count : 0;
    tl_field *fields = tl_arena_array(step->context->arena, count, sizeof *fields);
    int result = fields ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < count; i++) {
        const tl_node *entry = &map->items[i];
        tl_column_type type = {0};
        result = tl_at(entry->place, tl_column_type_parse(entry->text ?: "", &type, error), error);
        fields[i] = (tl_field){entry->name, type.type, type.scale};
    }
    *declared = (tl_schema){fields, count};
    return result;
}

static int open_reference(tl_step *step, tl_schema *columns, tl_error *error)
{
    lookup *self = step->state;
    const tl_setting *held = &step->settings[HELD];
    bool queried = step->settings[CONNECTION].node && step->settings[QUERY].node;
    bool asks = step->settings[CONNECTION].node || step->settings[QUERY].node;
    if (asks != queried || queried + (held->node != NULL) + step->component->input_count != 2)
        return tl_refuse(
            step->component->element.place, error,
            "a lookup's reference is either its 'connection' and 'query', its 'rows', or a second "
            "input, as in 'from: [Rows, Reference]'");
    static const char *const caches[] = {"full", "partial", "none", NULL};
    if ((self->cache = tl_setting_choose(&step->settings[CACHE], caches, error)) < 0)
        return self->cache;
    if (!queried && (step->settings[TYPES].node || self->cache))
        return tl_refuse(step->component->element.place, error,
                         "'types' and 'cache' are for a 'query'");
    if (held->node) {
        int result = tl_cache_find(step, held, &self->held, error);
        if (result == 0)
            *columns = self->held->columns;
        return result;
    }
    if (!queried) {
        *columns = tl_step_input(step, REFERENCE);
        return 0;
    }
    tl_db_request request = {&step->settings[CONNECTION], .query = &step->settings[QUERY]};
    request.key_count = self->cache ? step->settings[ON].node->count : 0;
    int result = read_types(step, &request.declared, error);
    if (result == 0)
        result = tl_db_reader_open(step->context, &request, &self->reader, error);
    if (result == 0)
        *columns = tl_db_reader_columns(self->reader);
    return result;
}

static int choose_columns(tl_step *step, const tl_schema columns[2], tl_error *error)
{
    lookup *self = step->state;
    const tl_node *map = step->settings[COLUMNS].node;
    tl_row_shape *copied = &self->copied;
    int result = tl_row_shape_choose(copied, step, map, columns[REFERENCE], error);
    if (result < 0 ||
        (result = tl_row_shape_open(&self->output, step, columns[ROWS], copied->width, error)) < 0)
        return result;
    size_t kept = 0;
    for (size_t i = 0; i < copied->width; i++) {
        tl_field field = copied->fields[i];
        if (!map && tl_schema_find(&columns[ROWS], field.name, NULL) >= 0)
            continue;
        if ((result = tl_row_shape_place(&self->output, field.name, field, error)) < 0)
            return tl_at(step->component->element.place, result, error);
        self->output.sources[result] = columns[ROWS].width + kept;
        copied->fields[kept] = field;
        copied->sources[kept++] = copied->sources[i];
    }
    copied->width = kept;
    tl_schema schema = tl_row_shape_schema(copied);
    return tl_builder_reset(&self->kept, &schema) < 0 || tl_builder_reset(&self->found, &schema) < 0
               ? tl_fail_memory(error)
               : 0;
}

static int choose_for_misses(tl_step *step, tl_error *error)
{
    static const char *const ways[] = {"output", "error", NULL};
    lookup *self = step->state;
    const tl_setting *way = &step->settings[NO_MATCH];
    int choice = way->text ? tl_node_choose(way->node, way->text, ways, error)
                           : !step->outputs[UNMATCHED].path;
    self->misses_are_errors = choice == 1;
    return choice < 0 ? choice : 0;
}

static int remember(tl_step *step, const tl_batch *batch, tl_error *error)
{
    lookup *self = step->state;
    const tl_span *spans = tl_keys_pack(&self->keys[REFERENCE], batch);
    if (!spans || !tl_hash_table_add_all(&self->table, spans, batch->rows))
        return tl_fail_memory(error);
    size_t count;
    const uint32_t *fresh = tl_hash_table_fresh(&self->table, &count);
    tl_batch copied = tl_row_shape_pick(&self->copied, batch);
    tl_builder_gather(&self->kept, &copied, fresh, count);
    return 0;
}

static int remember_held(tl_step *step, tl_error *error)
{
    tl_batch all;
    if (tl_builder_view(&((lookup *)step->state)->held->rows, &all) < 0)
        return tl_fail_memory(error);
    return all.rows ? remember(step, &all, error) : 0;
}

static int open_keys(tl_step *step, const tl_schema columns[2], tl_error *error)
{
    lookup *self = step->state;
    const tl_setting *settings = step->settings;
    bool ignore_case = tl_setting_is_on(&settings[IGNORE_CASE], false);
    if (self->cache == FULL_CACHE)
        return tl_keys_open_pair(self->keys, step, columns, settings[ON].node,
                                 settings[REFERENCE_ON].node, ignore_case, error);
    const tl_node *names = settings[ON].node;
    if (ignore_case || settings[REFERENCE_ON].node)
        return tl_refuse(step->component->element.place, error,
                         "without a full 'cache', the 'query' says what matches, with a `?` for "
                         "each of 'on'; leave out 'reference_on' and 'ignore_case'");
    int result = tl_keys_open(&self->keys[ROWS], step, names->count, error);
    for (size_t i = 0; result == 0 && i < names->count; i++)
        if ((result = tl_column_find(columns[ROWS], &names->items[i], NULL, error)) >= 0)
            result = tl_keys_add(&self->keys[ROWS], columns[ROWS], (size_t)result, false, error);
    return result;
}

static int open_lookup(tl_step *step, tl_error *error)
{
    lookup *self = step->state;
    tl_schema columns[2] = {tl_step_input(step, ROWS)};
    int result = choose_for_misses(step, error);
    if (result < 0 || (result = open_reference(step, &columns[REFERENCE], error)) != 0 ||
        (result = open_keys(step, columns, error)) < 0 ||
        (result = choose_columns(step, columns, error)) < 0 ||
        (result = tl_bad_rows_open(step, columns[ROWS], error)) < 0)
        return result;
    step->outputs[MATCHED].columns = tl_row_shape_schema(&self->output);
    step->outputs[UNMATCHED].columns = columns[ROWS];
    if (self->held)
        return remember_held(step, error);
    if (!self->reader || self->cache != FULL_CACHE)
        return 0;
    result = tl_db_reader_feed(self->reader, step, remember, error);
    tl_db_reader_close(self->reader);
    self->reader = NULL;
    return result;
}

static int ask(tl_step *step, size_t row, uint32_t *answer, tl_error *error)
{
    lookup *self = step->state;
    tl_batch first;
    int result =
        tl_context_check_canceled(step->context, error)
            ?: tl_db_reader_look_up(self->reader, self->keys[ROWS].columns, row, &first, error);
    if (result < 0 && result != -ECANCELED)
        tl_step_locate_input(step, row, error);
    *answer = result == 0 && first.rows ? (uint32_t)tl_builder_rows(&self->kept) : TL_NO_ROW;
    if (*answer != TL_NO_ROW) {
        tl_batch copied = tl_row_shape_pick(&self->copied, &first);
        tl_builder_append(&self->kept, &copied, 0, 1);
    }
    return result;
}

/* As in SSIS a miss is asked about again, since the flow may have added the row meanwhile. */
static int ask_all(tl_step *step, const tl_span *spans, size_t rows, const uint32_t **found,
                   tl_error *error)
{
    lookup *self = step->state;
    if (self->cache == NO_CACHE ||
        tl_builder_size(&self->kept) + self->table.keys.size > PARTIAL_CACHE_BYTES) {
        tl_builder_clear(&self->kept);
        tl_hash_table_free(&self->table);
        self->table = (tl_hash_table){0};
        self->answers.size = 0;
    }
    const uint32_t *numbers = tl_hash_table_add_all(&self->table, spans, rows);
    uint32_t *asked = (uint32_t *)tl_buffer_room(&self->asked, rows * sizeof *asked);
    while (self->answers.size < self->table.count * sizeof *asked && !self->answers.failed)
        tl_buffer_add(&self->answers, &(uint32_t){TL_NO_ROW}, sizeof *asked);
    int result = numbers && asked && !self->answers.failed ? 0 : tl_fail_memory(error);
    for (size_t row = 0; result == 0 && row < rows; row++) {
        uint32_t *answer = (uint32_t *)self->answers.data + numbers[row];
        if (*answer == TL_NO_ROW || self->cache == NO_CACHE)
            result = ask(step, row, answer, error);
        asked[row] = *answer;
    }
    *found = asked;
    return result;
}

/* The batch, with the reference's columns beside it: NULL in the rows that missed. */
static int widen(lookup *self, const tl_batch *batch, const uint32_t *numbers, tl_batch *wide)
{
    tl_batch kept, found;
    if (tl_builder_view(&self->kept, &kept) < 0)
        return -ENOMEM;
    tl_builder_clear(&self->found);
    for (size_t i = 0; i < kept.width; i++)
        tl_gather_either(&self->found.columns[i], (tl_picks){&kept.columns[i], numbers},
                         (tl_picks){0}, batch->rows);
    if (tl_builder_view(&self->found, &found) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < self->output.width; i++) {
        size_t source = self->output.sources[i];
        self->output.columns[i] =
            source < batch->width ? batch->columns[source] : found.columns[source - batch->width];
    }
    *wide = tl_row_shape_batch(&self->output, batch->rows);
    return 0;
}

static int emit_or_reject(tl_step *step, const tl_batch *batch, const tl_batch *wide,
                          const uint32_t *numbers, tl_error *error)
{
    lookup *self = step->state;
    tl_fault miss = {step->dispositions.on_error, NO_MATCH_FOUND};
    tl_bad_rows_begin(step, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        tl_error *why = numbers[row] == TL_NO_ROW ? tl_bad_rows_note(step, row, miss) : NULL;
        if (!why)
            continue;
        tl_error_set(why, "the reference has no match where ");
        tl_keys_describe(&self->keys[ROWS], batch, row, why);
        if (miss.disposition == TL_FAIL && step->context->scope.package->is_ssis)
            tl_error_append(why, "; to take such rows, set the lookup's NoMatchBehavior to 1");
        else if (miss.disposition == TL_FAIL)
            tl_error_append(why, "; take such rows with 'from: %s.no match', or set 'on_error'",
                            step->component->element.name);
    }
    int result = tl_bad_rows_emit_good(step, MATCHED, wide, error);
    return result < 0 ? result : tl_bad_rows_end(step, batch, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    lookup *self = step->state;
    if (step->taking == REFERENCE)
        return remember(step, batch, error);
    const tl_span *spans = tl_keys_pack(&self->keys[ROWS], batch);
    const uint32_t *numbers = NULL;
    int result = 0;
    if (spans && self->cache == FULL_CACHE)
        numbers = tl_hash_table_find_all(&self->table, spans, batch->rows);
    else if (spans && (result = ask_all(step, spans, batch->rows, &numbers, error)) < 0)
        return result;
    uint32_t *rows = tl_step_row_list(step, batch->rows);
    tl_batch wide;
    if (!numbers || !rows || widen(self, batch, numbers, &wide) < 0)
        return tl_fail_memory(error);
    if (self->misses_are_errors)
        return emit_or_reject(step, batch, &wide, numbers, error);
    for (size_t output = MATCHED; result == 0 && output <= UNMATCHED; output++) {
        size_t count = 0;
        for (size_t row = 0; row < batch->rows; row++) {
            rows[count] = (uint32_t)row;
            count += (numbers[row] == TL_NO_ROW) == (output == UNMATCHED);
        }
        result = tl_step_emit_rows(step, output, output ? batch : &wide, rows, count, error);
    }
    return result;
}

static void close_lookup(tl_step *step)
{
    lookup *self = step->state;
    tl_db_reader_close(self->reader);
    tl_keys_free(&self->keys[ROWS]);
    tl_keys_free(&self->keys[REFERENCE]);
    tl_hash_table_free(&self->table);
    tl_builder_free(&self->kept);
    tl_builder_free(&self->found);
    tl_buffer_free(&self->answers);
    tl_buffer_free(&self->asked);
}

const tl_component_kind tl_lookup = {
    .name = "lookup",
    .keys = keys,
    .inputs = 1,
    .optional_inputs = 1,
    .second_input_first = true,
    .outputs = (const char *const[]){"Lookup Match Output", "Lookup No Match Output", NULL},
    .error_output = "Lookup Error Output",
    .state_size = sizeof(lookup),
    .open = open_lookup,
    .take = take,
    .close = close_lookup,
    .locate = tl_step_locate_input,
};
