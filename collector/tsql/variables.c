/* variables.c - a batch's variables, by name. */
#include "collector/tsql/translator.h"

enum { VARIABLES_MAX = 10000 }; /* SQLite takes the square of those in one statement */

tsql_variable *tsql_find_variable(tsql_translator *self)
{
    const tsql_token *name = self->at;
    if (name->kind != TSQL_VARIABLE)
        tsql_expected(self, "a variable");
    if (name->text[1] == '@')
        tsql_unsupported(self, name, name->text);
    self->at++;
    tl_hash_table *names = self->batch.variables;
    tsql_variable **found = names ? tl_hash_table_get(names, tl_span_of(name->text)) : NULL;
    if (!found)
        tsql_refuse(self, name, "%s is not declared; a variable lasts only until the next GO",
                    name->text);
    return *found;
}

tsql_value tsql_value_of(tsql_translator *self, const tsql_variable *variable)
{
    return (tsql_value){tsql_print(self, "@%zu", variable->number), variable->type};
}

tsql_value tsql_read_variable(tsql_translator *self)
{
    /* Outside a CATCH, an error would have stopped the script. */
    if (strcasecmp(self->at->text, "@@ERROR") == 0 && !self->catching) {
        self->at++;
        return (tsql_value){"(0 + 0)", tsql_type_of(TSQL_INT)};
    }
    tsql_variable *variable = tsql_find_variable(self);
    variable->last_read = self->at - 1;
    return tsql_value_of(self, variable);
}

tsql_variable *tsql_new_variable(tsql_translator *self, tsql_type type)
{
    tsql_variable *variable =
        tsql_allocated(self, tl_arena_take(&self->script->arena, sizeof *variable));
    *variable = (tsql_variable){NULL, type, self->script->variable_count++};
    return variable;
}

void tsql_assign(tsql_translator *self, const tsql_variable *variable, tsql_value value)
{
    size_t step = tsql_emit_row(self, TSQL_ASSIGN, tsql_convert(self, value, variable->type).sql);
    tsql_push(self, &self->script->steps.items[step].columns, {.target = variable});
}

const tsql_variable *tsql_declare_variable(tsql_translator *self)
{
    const tsql_token *name = self->at;
    if (tsql_is(name + 1, "CURSOR"))
        tsql_unsupported(self, name, "a CURSOR");
    if (name->kind != TSQL_VARIABLE)
        tsql_expected(self, "a variable");
    tl_hash_table *names = self->batch.variables = self->batch.variables ?: tsql_new_names(self);
    if (names->count == VARIABLES_MAX)
        tsql_refuse(self, name, "a batch has at most %d variables; add a GO", VARIABLES_MAX);
    self->at++;
    tsql_take(self, "AS");
    if (tsql_is(self->at, "TABLE"))
        tsql_unsupported(self, name, "a table variable");
    tsql_variable *variable = tsql_new_variable(self, tsql_read_type(self, 1));
    variable->name = name->text;
    tsql_variable **entry = tsql_allocated(self, tl_hash_table_put(names, tl_span_of(name->text)));
    if (*entry)
        tsql_refuse(self, name, "%s is declared twice in one batch", name->text);
    return *entry = variable;
}

void tsql_declare(tsql_translator *self)
{
    do {
        const tsql_variable *variable = tsql_declare_variable(self);
        if (tsql_take(self, "="))
            tsql_assign(self, variable, tsql_expression(self));
    } while (tsql_take(self, ","));
}

tsql_value tsql_caught(tsql_translator *self, int part)
{
    tsql_type type = tsql_type_of(part == TSQL_ERROR_MESSAGE ? TSQL_TEXT : TSQL_INT);
    if (!self->catching)
        return (tsql_value){"NULL", type};
    return tsql_value_of(self, &(tsql_variable){NULL, type, self->catching->first_variable + part});
}
