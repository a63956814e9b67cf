/* procedure.c - the procedures that a script creates, which last until it ends.
 *
 * CREATE only notes where a procedure's tokens are. Each call translates them afresh in its own
 * place, so the body finds the tables and procedures that there are by then, as in SQL Server. */
#include "collector/tsql/translator.h"
#include "proto/base/names.h"

/* ---- Names ---- */

static tsql_procedure *find(tsql_translator *self, tsql_object name)
{
    for (size_t i = 0; i < self->procedures.count; i++) {
        tsql_procedure *each = self->procedures.items[i];
        if (tl_name_equal(each->name, name.name) && tl_name_equal(each->schema, name.schema))
            return each;
    }
    return NULL;
}

/* Emits a step that raises an error if the procedure is there, or if it is not. */
static void raise_if(tsql_translator *self, const tsql_procedure *procedure, bool is_there)
{
    tsql_emit_error(self, is_there ? 2714 : 2812,
                    tsql_print(self, "there is %s procedure %s.%s at this point",
                               is_there ? "already a" : "no", procedure->schema, procedure->name),
                    tsql_print(self, "%s %s NULL", tsql_value_of(self, procedure->id).sql,
                               is_there ? "IS NOT" : "IS"));
}

tsql_value tsql_procedure_id(tsql_translator *self, tsql_object name)
{
    const tsql_procedure *procedure = find(self, name);
    return procedure ? tsql_value_of(self, procedure->id)
                     : (tsql_value){"NULL", tsql_type_of(TSQL_INT)};
}

/* A schema is there for as long as the script, and takes its number from its first procedure. */
static size_t schema_id(const tsql_translator *self, const char *schema)
{
    size_t first = 0;
    while (!tl_name_equal(self->procedures.items[first]->schema, schema))
        first++;
    return tl_name_equal(schema, "dbo") ? 1 : first + 2;
}

bool tsql_system_view(tsql_translator *self, tsql_object name, tsql_table *view)
{
    static const char *const columns[] = {"name", "schema_id", "object_id", "id", "type", "xtype"};
    bool in_sys = tl_name_equal(name.schema, "sys");
    bool schemas = in_sys && tl_name_equal(name.name, "schemas");
    if (!schemas &&
        !tsql_is_among(name.name, in_sys ? "objects procedures sysobjects" : "sysobjects"))
        return false;
    *view = (tsql_table){name.name, .is_partial = true};
    for (size_t i = 0; i < (schemas ? 2 : TL_COUNT(columns)); i++)
        tsql_push(self, &view->columns,
                  {tsql_print(self, "column%zu", i + 1),
                   tsql_type_of(strstr(columns[i], "id") ? TSQL_INT : TSQL_TEXT), columns[i]});
    tsql_texts rows = {0};
    tsql_push(self, &rows, schemas ? "('dbo', 1, 1, 1, 1, 1)" : "(1, 1, NULL, 1, 1, 1)");
    for (size_t i = 0; i < self->procedures.count; i++) {
        const tsql_procedure *each = self->procedures.items[i];
        const char *id = schemas ? "1" : tsql_value_of(self, each->id).sql;
        size_t schema = schema_id(self, each->schema);
        if (!schemas || schema == i + 2)
            tsql_push(self, &rows,
                      tsql_print(self, "(%s, %zu, %s, %s, 'P', 'P')",
                                 tsql_string(self, schemas ? each->schema : each->name).sql, schema,
                                 id, id));
    }
    view->sql = tsql_print(self, "(SELECT * FROM (VALUES %s) WHERE column3 NOT NULL)",
                           tsql_join(self, &rows, ", "));
    return true;
}

/* ---- Creating and dropping ---- */

/* ALTER also creates, since no procedure is left from an earlier script. */
void tsql_create_procedure(tsql_translator *self)
{
    const tsql_token *first = self->at - 1;
    bool alters = tsql_is(first, "ALTER") || (tsql_take(self, "OR") && tsql_take(self, "ALTER"));
    if (!tsql_take(self, "PROC PROCEDURE"))
        tsql_unsupported(self, first, tsql_print(self, "%s %s", first->text, self->at->text));
    if (first != self->batch.start)
        tsql_refuse(self, first, "a procedure must begin its batch; put GO before it");
    tsql_object name = tsql_read_object(self);
    if (tsql_is_of_catalog(name))
        tsql_refuse(self, first, "the procedures in the schema %s cannot be changed", name.schema);
    tsql_procedure *procedure = find(self, name);
    if (!procedure) {
        procedure =
            tsql_allocated(self, tl_arena_array(&self->script->arena, 1, sizeof *procedure));
        *procedure = (tsql_procedure){name.schema, name.name,
                                      tsql_new_variable(self, tsql_type_of(TSQL_INT))};
        tsql_push(self, &self->procedures, procedure);
        tsql_limit(self, self->procedures.count, TSQL_TABLES_MAX, "procedures in one script");
    } else if (self->depth > 1) {
        tsql_unsupported(self, first, "changing a procedure inside EXEC");
    } else if (!alters) {
        raise_if(self, procedure, true);
    }
    procedure->header = self->at;
    procedure->called = false;
    tsql_assign(self, procedure->id, (tsql_value){tsql_print(self, "%zu", procedure->id->number)});
    while (self->at->kind > TSQL_GO)
        self->at++;
}

void tsql_drop_procedure(tsql_translator *self)
{
    const tsql_procedure *procedure = find(self, tsql_read_object(self));
    if (procedure)
        tsql_assign(self, procedure->id, (tsql_value){"NULL"});
}

/* ---- Calling ---- */

typedef TSQL_LIST(tl_tsql_parameter) parameter_list;
typedef TSQL_LIST(const tsql_variable *) variable_list;

/* Reads up to the body, and declares the parameters. The list ends with one that has no name. */
static parameter_list read_header(tsql_translator *self, variable_list *variables)
{
    parameter_list parameters = {0};
    bool bracketed = tsql_take(self, "(");
    for (bool more = self->at->kind == TSQL_VARIABLE; more; more = tsql_take(self, ",")) {
        const tsql_variable *variable = tsql_declare_variable(self);
        tl_tsql_parameter parameter = {variable->name};
        if (tsql_take(self, "="))
            parameter.initial = tsql_convert(self, tsql_argument_value(self), variable->type).sql;
        parameter.output = tsql_take(self, "OUTPUT OUT");
        tsql_push(self, &parameters, parameter);
        tsql_push(self, variables, variable);
        tsql_limit(self, parameters.count, TSQL_COLUMNS_MAX, "columns in one list");
    }
    tsql_push(self, &parameters, {0});
    if (bracketed)
        tsql_expect(self, ")");
    /* None of RECOMPILE, ENCRYPTION and EXECUTE AS has anything to change here. */
    for (bool more = tsql_take(self, "WITH"); more; more = tsql_take(self, ",")) {
        if (tsql_take(self, "EXEC EXECUTE"))
            tsql_expect(self, "AS");
        self->at += self->at->kind > TSQL_GO;
    }
    tsql_expect(self, "AS");
    return parameters;
}

/* With no `call`, the body is only checked. Returns the procedure's status. */
static tsql_value expand(tsql_translator *self, tsql_procedure *procedure,
                         const tsql_exec_call *call)
{
    tsql_frame frame = tsql_enter_batch(self, procedure->header);
    procedure->running = procedure->called = true;
    const tsql_variable *status = self->batch.status =
        tsql_new_variable(self, tsql_type_of(TSQL_INT));
    variable_list variables = {0};
    parameter_list parameters = read_header(self, &variables);
    const tsql_argument **matched = tsql_allocated(
        self, tl_arena_array(&self->script->arena, parameters.count, sizeof *matched));
    const char *misfit = call ? tsql_match(self, parameters.items, call, matched) : NULL;
    if (misfit)
        tsql_refuse(self, call->place, "%s.%s %s", procedure->schema, procedure->name, misfit);
    for (size_t i = 0; call && i < variables.count; i++)
        tsql_assign(self, variables.items[i],
                    matched[i] && matched[i]->value.sql
                        ? matched[i]->value
                        : (tsql_value){parameters.items[i].initial});
    tsql_statements(self);
    tsql_leave_batch(self, &frame);
    procedure->running = false;
    for (size_t i = 0; i < variables.count; i++)
        if (matched[i] && matched[i]->value.target)
            tsql_assign(self, matched[i]->value.target, tsql_value_of(self, variables.items[i]));
    return (tsql_value){tsql_print(self, "ifnull(%s, 0)", tsql_value_of(self, status).sql),
                        status->type};
}

tsql_value tsql_call_procedure(tsql_translator *self, tsql_object name, const tsql_exec_call *call)
{
    tsql_procedure *procedure = find(self, name);
    if (!procedure)
        tsql_refuse(self, call->place,
                    "there is no procedure %s; a script can call those of SSISDB.catalog, and "
                    "those that it has created",
                    name.text);
    if (procedure->running)
        tsql_unsupported(self, call->place, "a recursive procedure");
    raise_if(self, procedure, false);
    return expand(self, procedure, call);
}

void tsql_check_uncalled(tsql_translator *self)
{
    /* A later procedure often calls an earlier one, which then needs no warning of its own. */
    for (size_t i = self->procedures.count; i-- > 0;) {
        tsql_procedure *procedure = self->procedures.items[i];
        if (procedure->called)
            continue;
        const char *warning =
            tsql_print(self,
                       "warning: the procedure %s.%s was not called, and it lasts only as long as "
                       "this script; add GO and an EXEC after it",
                       procedure->schema, procedure->name);
        tsql_emit_row(self, TSQL_PRINT, tsql_string(self, warning).sql);
        size_t past = tsql_emit(self, (tsql_step){TSQL_BRANCH});
        expand(self, procedure, NULL);
        self->script->steps.items[past].next = self->script->steps.count;
    }
}
