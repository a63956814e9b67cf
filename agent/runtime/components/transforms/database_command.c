/* The database command: runs a statement for each row, in the transaction of the flow's loads. */
#include "agent/runtime/database/statement.h"
#include "agent/runtime/engine/bad_rows.h"

#define CONSTRAINT_BROKEN 0xC0209070

enum { CONNECTION, SQL, PARAMETERS, ON_ERROR };

static const tl_key keys[] = {
    [CONNECTION] = {"connection", .required = true},
    [SQL] = {"sql", .required = true},
    [PARAMETERS] = {"parameters", TL_KEY_NAMES},
    [ON_ERROR] = {"on_error"},
    {0},
};

typedef struct {
    tl_db *db;
    tl_db_statement statement;
    size_t *sources; /* the column for each marker */
    tl_dispositions dispositions;
} command;

static int open_command(tl_step *step, tl_error *error)
{
    command *self = step->state;
    const tl_setting *settings = step->settings;
    const tl_node *names = settings[PARAMETERS].node;
    size_t count = names ? names->count : 0;
    tl_schema input = step->outputs[0].columns = tl_step_input(step, 0);
    if (!(self->sources = tl_arena_array(step->context->arena, count, sizeof *self->sources)))
        return tl_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        int index = tl_schema_find(&input, names->items[i].text, error);
        if (index < 0)
            return tl_at(names->items[i].place, index, error);
        self->sources[i] = (size_t)index;
    }
    int result =
        tl_dispositions_read(step, settings[ON_ERROR].node, NULL, NULL, &self->dispositions, error);
    if (result < 0 || (result = tl_bad_rows_open(step, input, error)) < 0 ||
        tl_step_is_checking(step) ||
        (result =
             tl_db_open(step->context, &settings[CONNECTION], TL_DB_LOADING, &self->db, error)) < 0)
        return result;
    self->statement.db = self->db;
    result = tl_db_statement_prepare(&self->statement, settings[SQL].text, count, error);
    return tl_at(settings[SQL].node->place, result, error);
}

static int foresee(tl_step *step, tl_error *error)
{
    return tl_db_open(step->context, &step->settings[CONNECTION], TL_DB_LOADING, NULL, error);
}

static int run_row(command *self, const tl_batch *batch, size_t row, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < self->statement.marker_count; i++) {
        const tl_column *column = &batch->columns[self->sources[i]];
        tl_value value = tl_column_value(column, row);
        result =
            tl_db_statement_set(&self->statement, i, column->type, column->scale, &value, error);
    }
    if (result == 0)
        result = tl_db_statement_execute(&self->statement, error);
    SQLFreeStmt(self->statement.handle, SQL_CLOSE);
    return result;
}

static int take(tl_step *step, size_t input, const tl_batch *batch, tl_error *error)
{
    (void)input;
    command *self = step->state;
    tl_bad_rows_begin(step, batch->rows);
    int result = tl_db_begin_writing(self->db, error);
    for (size_t row = 0; result == 0 && row < step->bad.limit; row++) {
        int outcome = run_row(self, batch, row, error);
        bool forgivable = outcome == -EDOM && tl_db_is_in_transaction(self->db);
        tl_fault fault = {forgivable ? self->dispositions.on_error : TL_FAIL, CONSTRAINT_BROKEN};
        tl_error *why = outcome < 0 ? tl_bad_rows_note(step, row, fault) : NULL;
        if (why)
            tl_bad_rows_explain_refusal(step, self->db->name, error, why);
        result = tl_context_check_canceled(step->context, error);
    }
    if (result == 0)
        result = tl_bad_rows_emit_good(step, 0, batch, error);
    return result < 0 ? result : tl_bad_rows_end(step, batch, error);
}

static void close_command(tl_step *step)
{
    command *self = step->state;
    tl_db_statement_free(&self->statement);
    tl_db_close(self->db);
}

const tl_component_kind tl_database_command = {
    .name = "database command",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Database Command Output", NULL},
    .error_output = "Database Command Error Output",
    .state_size = sizeof(command),
    .open = open_command,
    .foresee = foresee,
    .take = take,
    .close = close_command,
    .locate = tl_step_locate_input,
};
