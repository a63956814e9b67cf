/* statement.c - batches and their statements, as steps. */
#include "collector/tsql/translator.h"

static void read_statement(tsql_translator *self);

static size_t emit_jump(tsql_translator *self, size_t next)
{
    return tsql_emit(self, (tsql_step){TSQL_BRANCH, .next = next});
}

/* Has a branch go to the step that is emitted next. */
static void land(tsql_translator *self, size_t branch)
{
    self->script->steps.items[branch].next = self->script->steps.count;
}

static void land_all(tsql_translator *self, const tsql_jumps *jumps)
{
    for (size_t i = 0; i < jumps->count; i++)
        land(self, jumps->items[i]);
}

/* Only the settings that change no answer, and those that ask for what is always so. */
static void read_setting(tsql_translator *self)
{
    static const char harmless[] = "NOCOUNT XACT_ABORT ARITHABORT";
    static const char always_on[] =
        "ANSI_NULLS QUOTED_IDENTIFIER ANSI_PADDING ANSI_WARNINGS CONCAT_NULL_YIELDS_NULL";
    if (tsql_take(self, "TRANSACTION TRAN")) {
        tsql_expect(self, "ISOLATION");
        tsql_expect(self, "LEVEL");
        if (!tsql_take(self, "SNAPSHOT SERIALIZABLE") &&
            !(tsql_take(self, "READ REPEATABLE") && tsql_take(self, "READ COMMITTED UNCOMMITTED")))
            tsql_expected(self, "an isolation level");
        return;
    }
    const tsql_token *needed = NULL;
    do {
        if (tsql_is(self->at, always_on))
            needed = self->at++;
        else if (!tsql_take(self, harmless))
            tsql_unsupported(self, self->at, tsql_print(self, "SET %s", self->at->text));
    } while (tsql_take(self, ","));
    if (needed && tsql_is(self->at, "OFF"))
        tsql_unsupported(self, needed, tsql_print(self, "SET %s OFF", needed->text));
    if (!tsql_take(self, "ON OFF"))
        tsql_expected(self, "ON or OFF");
}

static void read_set(tsql_translator *self)
{
    if (self->at->kind != TSQL_VARIABLE) {
        read_setting(self);
        return;
    }
    const tsql_variable *variable = tsql_find_variable(self);
    char sign = *self->at->text;
    if (!tsql_take(self, "+= -= *= /="))
        tsql_expect(self, "=");
    tsql_value value = tsql_expression(self);
    if (sign != '=')
        value = tsql_calculate(self, tsql_value_of(self, variable), sign, value);
    tsql_assign(self, variable, value);
}

/* SQLite's table is made now, so that the steps that read it can be compiled. */
static void select_into(tsql_translator *self, const tsql_token *name, tsql_table query)
{
    if (*name->text != '#')
        tsql_unsupported(self, name, "INTO anything but a #temporary table");
    const tsql_table *earlier = tsql_find_table(&self->temporaries, name->text);
    if (earlier && !earlier->dropped)
        tsql_refuse(self, name, "there is already a table %s; drop it first", name->text);
    tsql_table table = {name->text, tsql_print(self, "temp.q%d", ++self->aliases), query.columns,
                        tsql_new_variable(self, tsql_type_of(TSQL_INT))};
    tsql_texts names = {0};
    for (size_t i = 0; i < table.columns.count; i++)
        tsql_push(self, &names, table.columns.items[i].sql = tsql_print(self, "c%zu", i));
    const char *create =
        tsql_print(self, "CREATE TABLE %s (%s)", table.sql, tsql_join(self, &names, ", "));
    tl_error cause;
    if (tl_sql_query(self->script->host->sql, create, NULL, &cause) < 0)
        tsql_refuse(self, name, "%s", cause.text);
    tsql_emit(self, (tsql_step){TSQL_CHANGE, .sql = tsql_print(self, "DELETE FROM %s", table.sql)});
    tsql_emit(self, (tsql_step){TSQL_CHANGE, .sql = tsql_print(self, "INSERT INTO %s %s", table.sql,
                                                               query.sql)});
    tsql_assign(self, table.exists, (tsql_value){"1"});
    tsql_push(self, &self->temporaries, table);
    tsql_limit(self, self->temporaries.count, TSQL_TABLES_MAX, "INTOs in one script");
}

static void read_select(tsql_translator *self)
{
    self->at--;
    const char *with = tsql_take(self, "WITH") ? tsql_common_tables(self) : "";
    if (tsql_is(self->at, "INSERT UPDATE DELETE MERGE"))
        tsql_unsupported(self, self->at, self->at->text);
    const tsql_token *into = NULL;
    tsql_table query = tsql_query(self, &into);
    query.sql = tsql_print(self, "%s%s", with, query.sql);
    self->common_tables = (tsql_tables){0};
    /* Hints for SQL Server's planner. */
    if (tsql_is(self->at, "OPTION") && tsql_is(self->at + 1, "("))
        self->at = tsql_after_brackets(self, self->at + 1);
    if (into)
        select_into(self, into, query);
    else
        tsql_emit(self, (tsql_step){query.columns.items[0].target ? TSQL_ASSIGN : TSQL_SHOW,
                                    .sql = query.sql, .columns = query.columns});
}

static void drop_table(tsql_translator *self)
{
    const char *name = tsql_name(self);
    if (*name != '#')
        tsql_unsupported(self, self->at - 1, "DROP of any table but a #temporary one");
    tsql_table *table = tsql_find_table(&self->temporaries, name);
    if (table) {
        table->dropped = true;
        tsql_assign(self, table->exists, (tsql_value){"NULL"});
    }
}

static void read_drop(tsql_translator *self)
{
    bool of_tables = tsql_is(self->at, "TABLE");
    if (!tsql_take(self, "TABLE PROC PROCEDURE"))
        tsql_unsupported(self, self->at, tsql_print(self, "DROP %s", self->at->text));
    if (tsql_take(self, "IF"))
        tsql_expect(self, "EXISTS");
    do
        (of_tables ? drop_table : tsql_drop_procedure)(self);
    while (tsql_take(self, ","));
}

static size_t read_branch(tsql_translator *self)
{
    return tsql_emit_row(self, TSQL_BRANCH, tsql_print(self, "1 WHERE %s", tsql_condition(self)));
}

static void read_if(tsql_translator *self)
{
    size_t branch = read_branch(self);
    read_statement(self);
    if (tsql_take(self, "ELSE")) {
        size_t past = emit_jump(self, 0);
        land(self, branch);
        read_statement(self);
        branch = past;
    }
    land(self, branch);
}

static void read_while(tsql_translator *self)
{
    tsql_loop *outer = self->batch.loop, loop = {read_branch(self)};
    self->batch.loop = &loop;
    read_statement(self);
    self->batch.loop = outer;
    emit_jump(self, loop.start);
    land(self, loop.start);
    land_all(self, &loop.breaks);
}

/* Outside a procedure no caller can see the value, so the user is told of any but 0. */
static void read_return(tsql_translator *self)
{
    const tsql_token *next = self->at;
    if (next->kind == TSQL_VARIABLE || next->kind == TSQL_STRING || next->kind == TSQL_NUMBER ||
        tsql_is(next, "( - + NULL CASE") || (next->kind == TSQL_WORD && tsql_is(next + 1, "("))) {
        const tsql_variable *status =
            self->batch.status ?: tsql_new_variable(self, tsql_type_of(TSQL_INT));
        tsql_assign(self, status, tsql_expression(self));
        const char *value = tsql_value_of(self, status).sql;
        if (!self->batch.status)
            tsql_emit_row(self, TSQL_PRINT,
                          tsql_print(self, "'line %d: the batch returned ' || %s WHERE %s",
                                     self->line, value, value));
    }
    tsql_push(self, &self->batch.returns, emit_jump(self, 0));
}

static void read_jump(tsql_translator *self)
{
    const tsql_token *word = self->at - 1;
    if (!self->batch.loop)
        tsql_refuse(self, word, "%s is outside any WHILE", word->text);
    else if (tsql_is(word, "BREAK"))
        tsql_push(self, &self->batch.loop->breaks, emit_jump(self, 0));
    else
        emit_jump(self, self->batch.loop->start);
}

static void read_until_end(tsql_translator *self, const tsql_token *begin)
{
    while (!tsql_take(self, "END")) {
        if (self->at->kind <= TSQL_GO)
            tsql_refuse(self, begin, "this BEGIN has no END");
        read_statement(self);
    }
}

static void read_try(tsql_translator *self, const tsql_token *begin)
{
    const tsql_catch *trying = self->trying, *catching = self->catching;
    tsql_catch *handler =
        tsql_allocated(self, tl_arena_take(&self->script->arena, sizeof *handler));
    handler->first_variable = self->script->variable_count;
    self->script->variable_count += TSQL_ERROR_PARTS;
    self->trying = handler;
    read_until_end(self, begin);
    self->trying = trying;
    tsql_expect(self, "TRY");
    size_t past = emit_jump(self, 0);

    handler->step = self->script->steps.count;
    tsql_expect(self, "BEGIN");
    tsql_expect(self, "CATCH");
    self->catching = handler;
    read_until_end(self, self->at - 2);
    self->catching = catching;
    tsql_expect(self, "CATCH");
    land(self, past);
}

static void read_block(tsql_translator *self)
{
    const tsql_token *begin = self->at - 1;
    if (tsql_is(self->at, "TRAN TRANSACTION"))
        tsql_unsupported(self, begin, tsql_print(self, "BEGIN %s", self->at->text));
    if (tsql_take(self, "TRY"))
        read_try(self, begin);
    else
        read_until_end(self, begin);
}

static void read_print(tsql_translator *self)
{
    tsql_emit_row(self, TSQL_PRINT, tsql_as(self, tsql_expression(self), TSQL_TEXT));
}

static void read_raiserror(tsql_translator *self)
{
    tsql_expect(self, "(");
    tsql_values given = tsql_expressions(self);
    if (given.count < 3)
        tsql_expected(self, "a message, a severity and a state");
    if (!tsql_is_text(given.items[0].type))
        tsql_unsupported(self, self->at, "RAISERROR with a message's number");
    tsql_expect(self, ")");
    if (tsql_is(self->at, "WITH") && tsql_is(self->at + 1, "NOWAIT LOG SETERROR")) {
        do
            self->at++;
        while (tsql_take(self, "NOWAIT LOG SETERROR") && tsql_is(self->at, ","));
    }
    tsql_texts parts = {0};
    for (size_t i = 0; i < given.count; i++)
        if (i == 0 || i >= 3)
            tsql_push(self, &parts, tsql_as(self, given.items[i], TSQL_TEXT));
    tsql_emit_row(self, TSQL_RAISE,
                  tsql_print(self, "tsql_message(%s), %s, 50000, %s", tsql_join(self, &parts, ", "),
                             tsql_as(self, given.items[1], TSQL_INT),
                             tsql_as(self, given.items[2], TSQL_INT)));
}

static void read_throw(tsql_translator *self)
{
    if (self->catching && (self->at->kind == TSQL_KEYWORD || tsql_is(self->at, ";"))) {
        tsql_texts parts = {0};
        for (int part = 0; part <= TSQL_ERROR_STATE; part++)
            tsql_push(self, &parts, tsql_caught(self, part).sql);
        tsql_emit_row(self, TSQL_RAISE, tsql_join(self, &parts, ", "));
        return;
    }
    tsql_values given = tsql_expressions(self);
    if (given.count != 3)
        tsql_expected(self, "a number, a message and a state");
    tsql_emit_row(self, TSQL_RAISE,
                  tsql_print(self, "%s, 16, %s, %s", tsql_as(self, given.items[1], TSQL_TEXT),
                             tsql_as(self, given.items[0], TSQL_INT),
                             tsql_as(self, given.items[2], TSQL_INT)));
}

static void read_waitfor(tsql_translator *self)
{
    if (!tsql_take(self, "DELAY"))
        tsql_unsupported(self, self->at, tsql_print(self, "WAITFOR %s", self->at->text));
    tsql_emit_row(self, TSQL_WAIT, tsql_as(self, tsql_constant(self), TSQL_TIME));
}

/* No name depends on the database: `catalog.x` is always SSISDB's. */
static void read_use(tsql_translator *self)
{
    tsql_name(self);
}

static const struct {
    const char *words;
    void (*read)(tsql_translator *self);
} statements[] = {
    {"SELECT WITH", read_select},
    {"DECLARE", tsql_declare},
    {"EXEC EXECUTE", tsql_exec},
    {"SET", read_set},
    {"IF", read_if},
    {"WHILE", read_while},
    {"BEGIN", read_block},
    {"RETURN", read_return},
    {"BREAK CONTINUE", read_jump},
    {"CREATE ALTER", tsql_create_procedure},
    {"PRINT", read_print},
    {"RAISERROR", read_raiserror},
    {"THROW", read_throw},
    {"WAITFOR", read_waitfor},
    {"DROP", read_drop},
    {"USE", read_use},
};

static _Noreturn void refuse_statement(tsql_translator *self)
{
    const tsql_token *word = self->at;
    if (tsql_is(word, ":"))
        tsql_unsupported(self, word, tsql_print(self, "the SQLCMD command :%s", word[1].text));
    if (tsql_is(word, "INSERT UPDATE DELETE MERGE TRUNCATE GOTO GRANT DENY REVOKE COMMIT ROLLBACK "
                      "OPEN FETCH CLOSE DEALLOCATE BACKUP RESTORE DBCC KILL BULK REVERT"))
        tsql_unsupported(self, word, word->text);
    tsql_expected(self, "a statement");
}

static void read_statement(tsql_translator *self)
{
    tsql_descend(self);
    self->line = self->at->line;
    self->reads_catalog = false;
    if (!tsql_is(self->at, ";")) {
        size_t i = 0;
        while (i < TL_COUNT(statements) && !tsql_take(self, statements[i].words))
            i++;
        if (i == TL_COUNT(statements))
            refuse_statement(self);
        statements[i].read(self);
    }
    tsql_take(self, ";");
    tsql_ascend(self);
}

void tsql_statements(tsql_translator *self)
{
    while (self->at->kind > TSQL_GO)
        read_statement(self);
    land_all(self, &self->batch.returns);
}

tsql_frame tsql_enter_batch(tsql_translator *self, const tsql_token *start)
{
    size_t clearing =
        tsql_emit(self, (tsql_step){TSQL_CLEAR, .output = self->script->variable_count});
    tsql_frame frame = {self->batch, self->at, self->line, clearing, self->temporaries.count};
    self->batch = (tsql_batch){self->at = start};
    return frame;
}

void tsql_leave_batch(tsql_translator *self, const tsql_frame *frame)
{
    self->script->steps.items[frame->clearing].next = self->script->variable_count;
    for (size_t i = frame->temporaries; i < self->temporaries.count; i++)
        self->temporaries.items[i].name = "";
    self->batch = frame->batch;
    self->at = frame->at;
    self->line = frame->line;
}

void tsql_batches(tsql_translator *self)
{
    tsql_scope outermost = {0};
    self->scope = &outermost;
    for (;; self->at++) {
        self->batch = (tsql_batch){self->at};
        tsql_statements(self);
        if (self->at->kind == TSQL_END)
            break;
        if (self->at[1].kind == TSQL_NUMBER)
            tsql_unsupported(self, self->at, "GO with a count");
    }
    tsql_check_uncalled(self);
    self->scope = NULL;
}
