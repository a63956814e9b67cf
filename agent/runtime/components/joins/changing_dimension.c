/* The slowly changing dimension: sorts rows by how they differ from a table's current rows. It
 * writes nothing itself; the steps below it do. */
#include "agent/runtime/components/common/keys.h"
#include "agent/runtime/database/reader.h"
#include "proto/base/hash_table.h"

enum { KEYS, FIXED, HISTORICAL, CHANGING, ROLE_COUNT };
enum { CONNECTION = ROLE_COUNT, QUERY, CURRENT, FAIL_ON_FIXED, UPDATE_HISTORY };

static const tl_key keys[] = {
    [KEYS] = {"keys", TL_KEY_COLUMNS, true},
    [FIXED] = {"fixed", TL_KEY_COLUMNS},
    [HISTORICAL] = {"historical", TL_KEY_COLUMNS},
    [CHANGING] = {"changing", TL_KEY_COLUMNS},
    [CONNECTION] = {"connection", .required = true},
    [QUERY] = {"query", .required = true},
    [CURRENT] = {"current"},
    [FAIL_ON_FIXED] = {"fail_on_fixed", TL_KEY_BOOL},
    [UPDATE_HISTORY] = {"update_history", TL_KEY_BOOL},
    {0},
};

enum { TO_UNCHANGED, TO_NEW, TO_FIXED, TO_CHANGING, TO_HISTORICAL, TO_INFERRED, OUTPUT_COUNT };
enum { ROWS, TABLE }; /* the sides that are compared */

/* The columns that have one role. Each different value of them all has a number. */
typedef struct {
    tl_keys sides[2];
    tl_hash_table values;
    tl_buffer of_members;    /* that number for each member of the dimension */
    const uint32_t *of_rows; /* and for each row of the batch; NULL if no column has this role */
} role;

typedef struct {
    tl_db_reader *reader;
    role roles[ROLE_COUNT];
    tl_buffer routes;
} dimension;

static int open_role(tl_step *step, role *self, const tl_node *map, const tl_schema columns[2],
                     tl_error *error)
{
    tl_node lists[2];
    for (int side = ROWS; side <= TABLE; side++) {
        tl_node *names = tl_arena_array(step->context->arena, map->count, sizeof *names);
        if (!names)
            return tl_fail_memory(error);
        for (size_t i = 0; i < map->count; i++) {
            const tl_node *entry = &map->items[i];
            names[i] = (tl_node){entry->place, TL_NODE_TEXT,
                                 .text = side == ROWS && entry->text ? entry->text : entry->name};
        }
        lists[side] =
            (tl_node){map->place, TL_NODE_LIST, map->name, .items = names, .count = map->count};
    }
    return tl_keys_open_pair(self->sides, step, columns, &lists[ROWS], &lists[TABLE], false, error);
}

/* Of the rows with one key, the first is the member. */
static int remember(tl_step *step, const tl_batch *batch, tl_error *error)
{
    dimension *self = step->state;
    const uint32_t *members = NULL;
    size_t count = 0;
    for (role *each = self->roles; each < self->roles + ROLE_COUNT; each++) {
        if (each->sides[TABLE].count == 0)
            continue;
        const tl_span *spans = tl_keys_pack(&each->sides[TABLE], batch);
        const uint32_t *numbers =
            spans ? tl_hash_table_add_all(&each->values, spans, batch->rows) : NULL;
        if (numbers && each == &self->roles[KEYS])
            members = tl_hash_table_fresh(&each->values, &count);
        for (size_t i = 0; numbers && i < count; i++)
            tl_buffer_add(&each->of_members, &numbers[members[i]], sizeof *numbers);
        if (!numbers || each->of_members.failed)
            return tl_fail_memory(error);
    }
    return 0;
}

static int open_reader(tl_step *step, tl_error *error)
{
    tl_setting query = step->settings[QUERY];
    const char *current = step->settings[CURRENT].text;
    if (current &&
        !(query.text = tl_arena_printf(step->context->arena, "SELECT * FROM (%s) members WHERE %s",
                                       query.text, current)))
        return tl_fail_memory(error);
    tl_db_request request = {&step->settings[CONNECTION], .query = &query};
    return tl_db_reader_open(step->context, &request, &((dimension *)step->state)->reader, error);
}

static int open_dimension(tl_step *step, tl_error *error)
{
    dimension *self = step->state;
    int result = open_reader(step, error);
    if (result != 0)
        return result;
    tl_schema columns[2] = {tl_step_input(step, 0), tl_db_reader_columns(self->reader)};
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        step->outputs[i].columns = columns[ROWS];
    for (size_t i = 0; result == 0 && i < ROLE_COUNT; i++)
        if (step->settings[i].node)
            result = open_role(step, &self->roles[i], step->settings[i].node, columns, error);
    result = result ?: tl_db_reader_feed(self->reader, step, remember, error);
    tl_db_reader_close(self->reader);
    self->reader = NULL;
    return result;
}

static bool differs(const dimension *self, size_t index, size_t row)
{
    const role *each = &self->roles[index];
    uint32_t member = self->roles[KEYS].of_rows[row];
    return each->of_rows && each->of_rows[row] != ((const uint32_t *)each->of_members.data)[member];
}

/* A bit for each output that the row goes to. */
static uint8_t route(const tl_step *step, size_t row)
{
    const dimension *self = step->state;
    if (self->roles[KEYS].of_rows[row] == TL_NO_ROW)
        return 1 << TO_NEW;
    if (differs(self, FIXED, row))
        return 1 << TO_FIXED;
    bool changed = differs(self, CHANGING, row);
    if (!differs(self, HISTORICAL, row))
        return changed ? 1 << TO_CHANGING : 1 << TO_UNCHANGED;
    changed &= tl_setting_is_on(&step->settings[UPDATE_HISTORY], false);
    return 1 << TO_HISTORICAL | changed << TO_CHANGING;
}

static int refuse_change(tl_step *step, const tl_batch *batch, size_t row, tl_error *error)
{
    const dimension *self = step->state;
    tl_error_set(error, "a fixed attribute has changed: now ");
    tl_keys_describe(&self->roles[FIXED].sides[ROWS], batch, row, error);
    tl_step_locate_input(step, row, error);
    return -EDOM;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    dimension *self = step->state;
    for (role *each = self->roles; each < self->roles + ROLE_COUNT; each++) {
        if (each->sides[ROWS].count == 0)
            continue;
        const tl_span *spans = tl_keys_pack(&each->sides[ROWS], batch);
        if (!spans || !(each->of_rows = tl_hash_table_find_all(&each->values, spans, batch->rows)))
            return tl_fail_memory(error);
    }
    uint8_t *routes = (uint8_t *)tl_buffer_room(&self->routes, batch->rows);
    uint32_t *rows = tl_step_row_list(step, batch->rows);
    if (!routes || !rows)
        return tl_fail_memory(error);
    bool strict = tl_setting_is_on(&step->settings[FAIL_ON_FIXED], false);
    size_t good = 0;
    while (good < batch->rows && !((routes[good] = route(step, good)) == 1 << TO_FIXED && strict))
        good++;

    /* Changes go first, so that a member's new version is not inserted before its old is closed. */
    static const size_t order[] = {TO_CHANGING, TO_HISTORICAL, TO_NEW, TO_FIXED, TO_UNCHANGED};
    int result = 0;
    for (size_t i = 0; result == 0 && i < TL_COUNT(order); i++) {
        size_t count = 0;
        for (size_t row = 0; row < good; row++)
            if (routes[row] >> order[i] & 1)
                rows[count++] = (uint32_t)row;
        result = tl_step_emit_rows(step, order[i], batch, rows, count, error);
    }
    return result == 0 && good < batch->rows ? refuse_change(step, batch, good, error) : result;
}

static void close_dimension(tl_step *step)
{
    dimension *self = step->state;
    for (role *each = self->roles; each < self->roles + ROLE_COUNT; each++) {
        tl_keys_free(&each->sides[ROWS]);
        tl_keys_free(&each->sides[TABLE]);
        tl_hash_table_free(&each->values);
        tl_buffer_free(&each->of_members);
    }
    tl_buffer_free(&self->routes);
}

const tl_component_kind tl_changing_dimension = {
    .name = "slowly changing dimension",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Unchanged Output", "New Output", "Fixed Attribute Output",
                                     "Changing Attribute Updates Output",
                                     "Historical Attribute Inserts Output",
                                     "Inferred Member Updates Output", NULL},
    .state_size = sizeof(dimension),
    .open = open_dimension,
    .take = take,
    .close = close_dimension,
    .locate = tl_step_locate_input,
};
