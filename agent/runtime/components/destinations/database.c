/* The database destination: inserts rows, which are committed when the whole flow has succeeded. */
#include "agent/runtime/components/common/formulas.h"
#include "agent/runtime/database/writer.h"

#define CONSTRAINT_BROKEN 0xC020907D

enum { CONNECTION, TABLE, COLUMNS, KEEP_NULLS };

static const tl_key keys[] = {
    [CONNECTION] = {"connection", .required = true},
    [TABLE] = {"table", .required = true},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    [KEEP_NULLS] = {"keep_nulls", TL_KEY_BOOL},
    {"types", TL_KEY_COLUMNS},
    {"locale"},
    {"date_order"},
    {"on_error"},
    {0},
};

static bool refused(void *owner, size_t row, bool tolerable, const tl_error *reason)
{
    tl_step *step = owner;
    tl_fault fault = {tolerable ? step->dispositions.on_error : TL_FAIL, CONSTRAINT_BROKEN};
    tl_error *why = tl_bad_rows_note(step, row, fault);
    if (why)
        tl_bad_rows_explain_refusal(step, step->settings[TABLE].text, reason, why);
    return fault.disposition != TL_FAIL;
}

/* Finds the input's columns, which a check can do too. */
static int choose_sources(tl_step *step, tl_error *error)
{
    tl_db_writer *writer = step->state;
    const tl_node *map = step->settings[COLUMNS].node;
    tl_schema input = tl_step_input(step, 0);
    writer->fill_count = map ? map->count : input.width;
    writer->fills = tl_arena_array(step->context->arena, writer->fill_count, sizeof(tl_db_fill));
    if (!writer->fills)
        return tl_fail_memory(error);
    if (writer->fill_count == 0)
        return tl_refuse(step->component->element.place, error, "there is no column to insert");
    for (size_t i = 0; i < writer->fill_count; i++) {
        const tl_node *entry = map ? &map->items[i] : NULL;
        if (entry && entry->shape > TL_NODE_TEXT)
            return tl_refuse(entry->place, error, "'%s' takes the name of a column", entry->name);
        int index =
            entry ? tl_column_find(input, entry->shape == TL_NODE_TEXT ? entry : NULL, entry, error)
                  : (int)i;
        if (index < 0)
            return index;
        writer->fills[i].source = (size_t)index;
    }
    return 0;
}

static int choose_targets(tl_step *step, tl_error *error)
{
    tl_db_writer *writer = step->state;
    const tl_node *map = step->settings[COLUMNS].node;
    tl_schema table = tl_db_schema(&writer->columns), input = tl_step_input(step, 0);
    const tl_schema_index *by_name = tl_schema_index_new(&table, step->context->arena);
    if (!by_name)
        return tl_fail_memory(error);
    for (size_t i = 0; i < writer->fill_count; i++) {
        int index =
            tl_schema_index_find(by_name, map ? map->items[i].name : input.fields[i].name, error);
        if (index < 0) {
            tl_error_prefix(error, "in the table %s", step->settings[TABLE].text);
            tl_error_append(error, "; say what goes where with 'columns'");
            return tl_at(step->settings[TABLE].node->place, index, error);
        }
        writer->fills[i].target = (size_t)index;
        for (size_t j = 0; j < i; j++)
            if (writer->fills[j].target == writer->fills[i].target)
                return tl_refuse(step->settings[TABLE].node->place, error,
                                 "two columns would fill '%s'; choose with 'columns'",
                                 table.fields[index].name);
    }
    return 0;
}

/* In SQL Server a value gets its column's type, but the server is left to round a time, and to
 * refuse a text that is too long. */
static int choose_types(tl_step *step, tl_error *error)
{
    enum { SERVER_TIME_SCALE = 7 };
    tl_db_writer *writer = step->state;
    int result = tl_db_values_open(&writer->values, step, writer->fill_count, error);
    for (size_t i = 0; result == 0 && i < writer->fill_count; i++) {
        tl_field column = writer->columns.fields[writer->fills[i].target];
        if (tl_type_is_temporal(column.type) && column.type != TL_DATE)
            column.scale = SERVER_TIME_SCALE;
        tl_column_type type = tl_column_type_of(column);
        result = tl_db_values_add(&writer->values, step, writer->fills[i].source,
                                  writer->db->dialect == TL_DB_SQL_SERVER ? &type : NULL, error);
    }
    return result;
}

static int open_destination(tl_step *step, tl_error *error)
{
    tl_db_writer *writer = step->state;
    const tl_setting *settings = step->settings;
    *writer = (tl_db_writer){.refused = refused, .owner = step};
    int result = choose_sources(step, error) ?: tl_locale_read(&writer->values.locale, step, error);
    if (result < 0 || (result = tl_bad_rows_open(step, tl_step_input(step, 0), error)) < 0 ||
        tl_step_is_checking(step))
        return result;
    if ((result = tl_db_open(step->context, &settings[CONNECTION], TL_DB_LOADING, &writer->db,
                             error)) < 0 ||
        (result = tl_db_find_table(writer->db, &settings[TABLE], &writer->table, &writer->columns,
                                   error)) < 0)
        return result;
    if (!tl_setting_is_on(&settings[KEEP_NULLS], true))
        result = tl_db_find_defaults(writer->db, writer->table, tl_db_schema(&writer->columns),
                                     &writer->defaults, error);
    if (result < 0)
        return tl_at(settings[TABLE].node->place, result, error);
    return choose_targets(step, error) ?: choose_types(step, error);
}

static int plan(tl_step *step, tl_error *error)
{
    return tl_db_open(step->context, &step->settings[CONNECTION], TL_DB_LOADING, NULL, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    tl_bad_rows_begin(step, batch->rows);
    int result = tl_db_writer_add(step->state, batch, error);
    if (result < 0)
        tl_error_prefix(error, "cannot insert into %s", step->settings[TABLE].text);
    return result < 0 ? result : tl_bad_rows_end(step, batch, error);
}

static void close_destination(tl_step *step)
{
    tl_db_writer_close(step->state);
}

const tl_component_kind tl_database_destination = {
    .name = "database destination",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){NULL},
    .error_output = "Database Destination Error Output",
    .state_size = sizeof(tl_db_writer),
    .open = open_destination,
    .plan = plan,
    .take = take,
    .commit = tl_step_announce_written,
    .close = close_destination,
    .locate = tl_step_locate_input,
};
