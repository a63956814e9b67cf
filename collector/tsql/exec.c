/* exec.c - EXEC, whose arguments are matched to a procedure's parameters. */
#include "collector/tsql/translator.h"
#include "proto/base/names.h"

/* A bare word is a string, which is how `False` comes to be a bit. */
tsql_value tsql_argument_value(tsql_translator *self)
{
    return tsql_is_name(self->at) ? tsql_string(self, self->at++->text) : tsql_constant(self);
}

static tsql_argument read_argument(tsql_translator *self)
{
    tsql_argument given = {self->at};
    if (self->at->kind == TSQL_VARIABLE && tsql_is(self->at + 1, "=")) {
        given.name = self->at->text;
        self->at += 2;
    }
    if (tsql_take(self, "DEFAULT"))
        return given;
    if (self->at->kind == TSQL_VARIABLE && tsql_is(self->at + 1, "OUTPUT OUT")) {
        const tsql_variable *target = tsql_find_variable(self);
        given.value = tsql_value_of(self, target);
        given.value.target = target;
        self->at++;
        return given;
    }
    given.value = tsql_argument_value(self);
    if (tsql_is(self->at, "+ - * / ( ."))
        tsql_refuse(self, self->at,
                    "an argument is a constant or a variable; put the expression in a variable");
    return given;
}

static void read_arguments(tsql_translator *self, tsql_exec_call *call)
{
    if (self->at->kind <= TSQL_GO || tsql_is(self->at, "; THROW") ||
        (self->at->kind == TSQL_KEYWORD && !tsql_is(self->at, "NULL DEFAULT")))
        return;
    bool named = false;
    do {
        tsql_argument given = read_argument(self);
        if (named && !given.name)
            tsql_refuse(self, given.place, "after a named argument, each must have a name");
        named = given.name;
        tsql_push(self, &call->arguments, given);
    } while (tsql_take(self, ","));
}

const char *tsql_match(tsql_translator *self, const tl_tsql_parameter *parameters,
                       const tsql_exec_call *call, const tsql_argument **matched)
{
    for (size_t i = 0; i < call->arguments.count; i++) {
        const tsql_argument *given = &call->arguments.items[i];
        size_t at = 0;
        while (parameters[at].name &&
               (given->name ? !tl_name_equal(given->name, parameters[at].name) : at < i))
            at++;
        if (!parameters[at].name)
            return given->name ? tsql_print(self, "has no parameter %s", given->name)
                               : "is given too many arguments";
        if (matched[at])
            return tsql_print(self, "is given %s twice", parameters[at].name);
        if (given->value.target && !parameters[at].output)
            return tsql_print(self, "has no OUTPUT in %s", parameters[at].name);
        matched[at] = given;
    }
    for (size_t at = 0; parameters[at].name; at++)
        if (!parameters[at].initial && (!matched[at] || !matched[at]->value.sql))
            return tsql_print(self, "needs %s", parameters[at].name);
    return NULL;
}

static void emit_call(tsql_translator *self, const tl_tsql_procedure *procedure,
                      const tsql_argument *const *matched)
{
    tsql_texts row = {0};
    const tsql_variable *target = NULL;
    for (size_t at = 0; procedure->parameters[at].name; at++) {
        const tl_tsql_parameter *parameter = &procedure->parameters[at];
        tsql_value value = matched[at] ? matched[at]->value : (tsql_value){0};
        if (value.target)
            value = (tsql_value){"NULL", .target = value.target};
        /* A variant reaches the procedure as text, in which a decimal keeps its places. */
        bool keeps_scale = parameter->kind == TSQL_VARIANT && value.type.kind == TSQL_DECIMAL;
        tsql_push(self, &row,
                  value.sql ? tsql_as(self, value, keeps_scale ? TSQL_TEXT : parameter->kind)
                            : parameter->initial);
        target = value.target ?: target;
    }
    const tsql_variable *output = tsql_new_variable(self, tsql_type_of(TSQL_BIGINT));
    size_t step = tsql_emit_row(self, TSQL_CALL, tsql_join(self, &row, ", "));
    self->script->steps.items[step].procedure = procedure;
    self->script->steps.items[step].output = output->number;
    if (target)
        tsql_assign(self, target, tsql_value_of(self, output));
}

static void call_catalog(tsql_translator *self, tsql_object name, const tsql_exec_call *call)
{
    const tl_tsql_procedure *procedure = tsql_catalog_procedure(self, name.name);
    if (!procedure || !tl_name_equal(name.schema, "catalog"))
        tsql_unsupported(self, call->place,
                         tsql_print(self, "the procedure %s.%s", name.schema, name.name));
    const char *misfit = NULL;
    for (; procedure->name && tl_name_equal(procedure->name, name.name); procedure++) {
        const tsql_argument *matched[TL_TSQL_PARAMETERS_MAX] = {0};
        const char *reason = tsql_match(self, procedure->parameters, call, matched);
        if (!reason) {
            emit_call(self, procedure, matched);
            return;
        }
        misfit = misfit ?: reason;
    }
    tsql_refuse(self, call->place, "catalog.%s %s", name.name, misfit);
}

/* A lone string can be translated with the rest. Scripts use one to create a procedure in an IF. */
static void exec_string(tsql_translator *self)
{
    const tsql_token *string = self->at;
    if (string->kind != TSQL_STRING || tsql_is(string + 1, "+ ,"))
        tsql_unsupported(self, string, "dynamic SQL");
    self->at++;
    tsql_frame frame = tsql_enter_batch(self, tsql_tokens_within(self, string));
    tsql_statements(self);
    if (self->at->kind == TSQL_GO)
        tsql_expected(self, "a statement");
    tsql_leave_batch(self, &frame);
}

static tsql_value read_call(tsql_translator *self)
{
    tsql_exec_call call = {self->at};
    if (call.place->kind == TSQL_VARIABLE)
        tsql_unsupported(self, call.place, "dynamic SQL");
    tsql_object name = tsql_read_object(self);
    if (tl_name_equal(name.name, "sp_executesql")) {
        self->at += self->at->kind == TSQL_VARIABLE && tsql_is(self->at + 1, "=") ? 2 : 0;
        exec_string(self);
    } else {
        read_arguments(self, &call);
        if (!tsql_is_of_catalog(name))
            return tsql_call_procedure(self, name, &call);
        call_catalog(self, name, &call);
    }
    return (tsql_value){"0", tsql_type_of(TSQL_INT)};
}

void tsql_exec(tsql_translator *self)
{
    if (tsql_take(self, "(")) {
        exec_string(self);
        tsql_expect(self, ")");
        return;
    }
    if (tsql_is(self->at, "AS"))
        tsql_unsupported(self, self->at, "EXECUTE AS");
    const tsql_variable *target = NULL;
    if (self->at->kind == TSQL_VARIABLE && tsql_is(self->at + 1, "=")) {
        target = tsql_find_variable(self);
        self->at++;
    }
    tsql_value status = read_call(self);
    if (target)
        tsql_assign(self, target, status);
}
