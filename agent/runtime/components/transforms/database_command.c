/* The database command: runs a statement for each row, in the transaction of the flow's loads. */
#include "agent/runtime/components/common/formulas.h"
#include "agent/runtime/database/statement.h"
#include "agent/runtime/database/values.h"

#define CONSTRAINT_BROKEN 0xC0209070

enum { CONNECTION, SQL, PARAMETERS };

static const tl_key keys[] = {
    [CONNECTION] = {"connection", .required = true},
    [SQL] = {"sql", .required = true},
    [PARAMETERS] = {"parameters", TL_KEY_NAMES},
    {"types", TL_KEY_COLUMNS},
    {"locale"},
    {"date_order"},
    {"on_error"},
    {0},
};

typedef struct {
    tl_db *db;
    tl_db_statement statement;
    tl_db_values values; /* a column for each marker */
} command;

static int open_command(tl_step *step, tl_error *error)
{
    command *self = step->state;
    const tl_setting *settings = step->settings;
    const tl_node *names = settings[PARAMETERS].node;
    size_t count = names ? names->count : 0;
    tl_schema input = step->outputs[0].columns = tl_step_input(step, 0);
    int result = tl_locale_read(&self->values.locale, step, error)
                     ?: tl_db_values_open(&self->values, step, count, error);
    for (size_t i = 0; result >= 0 && i < count; i++)
        if ((result = tl_column_find(input, &names->items[i], NULL, error)) >= 0)
            result = tl_db_values_add(&self->values, step, (size_t)result, NULL, error);
    if (result < 0 || (result = tl_bad_rows_open(step, input, error)) < 0 ||
        tl_step_is_checking(step) ||
        (result =
             tl_db_open(step->context, &settings[CONNECTION], TL_DB_LOADING, &self->db, error)) < 0)
        return result;
    self->statement.db = self->db;
    const char *sql = tl_db_translate(self->db, settings[SQL].text);
    result =
        sql ? tl_db_statement_prepare(&self->statement, sql, count, error) : tl_fail_memory(error);
    return tl_at(settings[SQL].node->place, result, error);
}

static int plan(tl_step *step, tl_error *error)
{
    return tl_db_open(step->context, &step->settings[CONNECTION], TL_DB_LOADING, NULL, error);
}

static int run_row(command *self, size_t row, tl_error *error)
{
    int result = tl_db_values_check(&self->values, row, error);
    if (result == 0)
        result = tl_db_statement_set_row(&self->statement, self->values.columns, row, error);
    return result ?: tl_db_statement_load(&self->statement, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    command *self = step->state;
    tl_bad_rows_begin(step, batch->rows);
    int result =
        tl_db_values_convert(&self->values, batch, error) ?: tl_db_begin_writing(self->db, error);
    for (size_t row = 0; result == 0 && row < step->bad.limit; row++) {
        int outcome = run_row(self, row, error);
        tl_fault fault = {outcome == -EDOM ? step->dispositions.on_error : TL_FAIL,
                          CONSTRAINT_BROKEN};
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
    tl_db_values_free(&self->values);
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
    .plan = plan,
    .take = take,
    .close = close_command,
    .locate = tl_step_locate_input,
};
