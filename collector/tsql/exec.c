/* exec.c - EXEC, whose arguments are matched to a procedure's parameters. */
#include "collector/tsql/translator.h"
#include "proto/base/names.h"

typedef struct {
    const tsql_token *place;
    const char *name; /* NULL if it is positional */
    tsql_value value; /* with no SQL for DEFAULT, and a target for OUTPUT */
} argument;

typedef TSQL_LIST(argument) argument_list;

static argument read_argument(tsql_translator *self)
{
    argument given = {self->at};
    if (self->at->kind == TSQL_VARIABLE && tsql_is(self->at + 1, "=")) {
        given.name = self->at->text;
        self->at += 2;
    }
    if (tsql_take(self, "DEFAULT"))
        return given;
    if (self->at->kind == TSQL_VARIABLE && tsql_is(self->at + 1, "OUTPUT OUT")) {
        given.value = (tsql_value){"NULL", .target = tsql_find_variable(self)};
        self->at++;
        return given;
    }
    /* A bare word is a string, which is how `False` comes to be a bit. */
    given.value =
        tsql_is_name(self->at) ? tsql_string(self, self->at++->text) : tsql_constant(self);
    if (tsql_is(self->at, "+ - * / ( ."))
        tsql_refuse(self, self->at,
                    "an argument is a constant or a variable; put the expression in a variable");
    return given;
}

static argument_list read_arguments(tsql_translator *self)
{
    argument_list list = {0};
    if (self->at->kind <= TSQL_GO || tsql_is(self->at, ";") ||
        (self->at->kind == TSQL_KEYWORD && !tsql_is(self->at, "NULL DEFAULT")))
        return list;
    do {
        argument given = read_argument(self);
        if (!given.name && list.count && list.items[list.count - 1].name)
            tsql_refuse(self, given.place, "after a named argument, each must have a name");
        tsql_push(self, &list, given);
    } while (tsql_take(self, ","));
    return list;
}

/* Puts each argument at its parameter's position. Returns why they do not fit, or NULL. */
static const char *match(tsql_translator *self, const tl_tsql_parameter *parameters,
                         const argument_list *list, const argument **matched)
{
    for (size_t i = 0; i < list->count; i++) {
        const argument *given = &list->items[i];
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
                      const argument *const *matched)
{
    tsql_texts row = {0};
    const tsql_variable *target = NULL;
    for (size_t at = 0; procedure->parameters[at].name; at++) {
        const tl_tsql_parameter *parameter = &procedure->parameters[at];
        tsql_value value = matched[at] ? matched[at]->value : (tsql_value){0};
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

void tsql_exec(tsql_translator *self)
{
    const tsql_variable *status = NULL;
    if (self->at->kind == TSQL_VARIABLE && tsql_is(self->at + 1, "=")) {
        status = tsql_find_variable(self);
        self->at++;
    }
    const tsql_token *place = self->at;
    if (tsql_is(place, "(") || place->kind == TSQL_VARIABLE)
        tsql_unsupported(self, place, "dynamic SQL");
    const char *name = tsql_catalog_name(self), *misfit = NULL;
    const tl_tsql_procedure *procedure = self->script->host->procedures;
    while (procedure->name && !tl_name_equal(procedure->name, name))
        procedure++;
    if (!procedure->name)
        tsql_unsupported(self, place, tsql_print(self, "the procedure catalog.%s", name));

    argument_list list = read_arguments(self);
    for (; procedure->name && tl_name_equal(procedure->name, name); procedure++) {
        const argument *matched[TL_TSQL_PARAMETERS_MAX] = {0};
        const char *reason = match(self, procedure->parameters, &list, matched);
        if (!reason) {
            emit_call(self, procedure, matched);
            if (status)
                tsql_assign(self, status, (tsql_value){"0", tsql_type_of(TSQL_INT)});
            return;
        }
        misfit = misfit ? misfit : reason;
    }
    tsql_refuse(self, place, "catalog.%s %s", name, misfit);
}
