/* from.c - what a query reads, and which column a name means. */
#include "collector/tsql/translator.h"
#include "proto/base/names.h"

tsql_table *tsql_find_table(const tsql_tables *tables, const char *name)
{
    for (size_t i = tables->count; i-- > 0;)
        if (tl_name_equal(tables->items[i].name, name))
            return &tables->items[i];
    return NULL;
}

/* Its columns' names, with a NUL after each and another at the end. NULL if it cannot be read. */
static char *column_names(tsql_translator *self, const char *query, tl_error *cause)
{
    sqlite3_stmt *statement;
    if (tl_sql_prepare(self->script->host->sql, query, &statement, cause) < 0)
        return NULL;
    tl_buffer names = {0};
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        tl_buffer_printf(&names, "%s%c", sqlite3_column_name(statement, i), '\0');
    sqlite3_finalize(statement);
    char *copy = names.failed ? NULL : tl_arena_copy(&self->script->arena, names.data, names.size);
    tl_buffer_free(&names);
    return tsql_allocated(self, copy);
}

static tsql_table catalog_view(tsql_translator *self, const char *name)
{
    self->reads_catalog = true;
    const tsql_table *known = tsql_find_table(&self->views, name);
    if (known)
        return *known;
    tsql_table view = {name, tsql_print(self, "catalog.%s", name)};
    tl_error cause;
    const char *column = column_names(self, tsql_print(self, "SELECT * FROM %s", view.sql), &cause);
    if (!column)
        tsql_refuse(self, self->at - 1, "%s", cause.text);
    for (; *column; column += strlen(column) + 1)
        tsql_push(self, &view.columns, {column, tsql_type_of_column(name, column), column});
    tsql_push(self, &self->views, view);
    return view;
}

static tsql_table read_view(tsql_translator *self)
{
    tsql_object name = tsql_read_object(self);
    tsql_table view;
    if (tsql_system_view(self, name, &view))
        return view;
    if (!tsql_is_view(name))
        tsql_refuse_view(self, name);
    view = catalog_view(self, name.name);
    view.is_partial = tl_name_equal(name.schema, "internal");
    if (!view.is_partial || !tl_name_equal(name.name, "environments"))
        return view;
    tsql_values columns = {0};
    for (size_t i = 0; i < view.columns.count; i++) {
        tsql_value column = view.columns.items[i];
        column.name = strcmp(column.name, "name") == 0 ? "environment_name" : column.name;
        tsql_push(self, &columns, column);
    }
    view.columns = columns;
    return view;
}

/* A query's columns as those outside it see them, with the names of a list if one is here. */
static tsql_values rename_columns(tsql_translator *self, tsql_values columns,
                                  const tsql_token *list)
{
    const tsql_token *rest = self->at;
    self->at = list;
    if (tsql_take(self, "(")) {
        for (size_t i = 0; i < columns.count; i++) {
            columns.items[i].name = tsql_name(self);
            tsql_expect(self, i + 1 < columns.count ? "," : ")");
        }
    }
    self->at = self->at > rest ? self->at : rest;
    return columns;
}

static void number_columns(tsql_translator *self, tsql_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.items[i].sql = tsql_print(self, "c%zu", i);
}

static tsql_values read_row(tsql_translator *self)
{
    tsql_expect(self, "(");
    tsql_values row = tsql_expressions(self);
    tsql_limit(self, row.count, TSQL_COLUMNS_MAX, "columns in one list");
    tsql_expect(self, ")");
    return row;
}

static tsql_table read_values(tsql_translator *self)
{
    TSQL_LIST(tsql_values) rows = {0};
    tsql_table table = {0};
    do {
        tsql_values row = read_row(self);
        for (size_t i = 0; !rows.count && i < row.count; i++)
            tsql_push(self, &table.columns, {tsql_print(self, "column%zu", i + 1)});
        if (row.count != table.columns.count)
            tsql_refuse(self, self->at - 1, "the rows of VALUES differ in length");
        for (size_t i = 0; i < row.count; i++)
            table.columns.items[i].type =
                tsql_type_common(table.columns.items[i].type, row.items[i].type);
        tsql_push(self, &rows, row);
    } while (tsql_take(self, ","));
    tsql_expect(self, ")");

    tsql_texts lines = {0};
    for (const tsql_values *row = rows.items; row < rows.items + rows.count; row++) {
        tsql_texts cells = {0};
        for (size_t i = 0; i < row->count; i++)
            tsql_push(self, &cells,
                      tsql_convert(self, row->items[i], table.columns.items[i].type).sql);
        tsql_push(self, &lines, tsql_join(self, &cells, ", "));
    }
    table.sql = tsql_print(self, "(VALUES (%s))", tsql_join(self, &lines, "), ("));
    return table;
}

/* It sees the queries round this one, and not the tables beside it. */
static tsql_table read_derived_table(tsql_translator *self)
{
    tsql_scope *scope = self->scope;
    self->scope = scope->outer;
    tsql_table table;
    if (tsql_is(self->at + 1, "VALUES")) {
        self->at += 2;
        table = read_values(self);
    } else {
        table = tsql_subquery(self);
        table.sql = tsql_print(self, "(%s)", table.sql);
        number_columns(self, &table);
    }
    self->scope = scope;
    return table;
}

/* SQLite's table is there all along, with the rows that it last had. */
static void need_table(tsql_translator *self, const tsql_table *table)
{
    tsql_emit_error(self, 208, tsql_print(self, "there is no table %s at this point", table->name),
                    tsql_print(self, "%s IS NULL", tsql_value_of(self, table->exists).sql));
}

static tsql_table read_named_table(tsql_translator *self)
{
    const tsql_token *name = self->at;
    if (tsql_is(name + 1, ".") || tsql_is(name, "sysobjects"))
        return read_view(self);
    const char *text = tsql_name(self);
    const tsql_table *table =
        tsql_find_table(*text == '#' ? &self->temporaries : &self->common_tables, text);
    if (table && !table->sql)
        tsql_unsupported(self, name, "a recursive common table expression");
    if (table && table->exists)
        need_table(self, table);
    if (table)
        return *table;
    if (tsql_is(self->at, "("))
        tsql_unsupported(self, name, text);
    tsql_refuse(self, name, "there is no table '%s'; a view is named as in catalog.executions",
                text);
}

/* A reader here never blocks or is blocked, so these have nothing to change. */
static void skip_hints(tsql_translator *self)
{
    static const char hints[] = "NOLOCK READUNCOMMITTED READCOMMITTED READPAST NOWAIT";
    const tsql_token *open = self->at + tsql_is(self->at, "WITH");
    if (!tsql_is(open, "(") || (open == self->at && !tsql_is(open + 1, hints)))
        return;
    self->at = open + 1;
    do {
        if (!tsql_take(self, hints))
            tsql_unsupported(self, self->at, tsql_print(self, "the hint %s", self->at->text));
    } while (tsql_take(self, ","));
    tsql_expect(self, ")");
}

static void add_source(tsql_translator *self, tsql_table source)
{
    if (tsql_find_table(&self->scope->sources, source.name))
        tsql_refuse(self, self->at - 1, "'%s' is in FROM twice; give each an alias", source.name);
    tsql_push(self, &self->scope->sources, source);
    tsql_limit(self, self->scope->sources.count, TSQL_SOURCES_MAX, "tables in one FROM");
}

static const char *read_source(tsql_translator *self)
{
    bool derived = tsql_is(self->at, "(");
    tsql_table table = derived ? read_derived_table(self) : read_named_table(self);
    skip_hints(self);
    tsql_table source = {table.name, .is_partial = table.is_partial};
    if (tsql_take(self, "AS") || derived || (tsql_is_name(self->at) && !tsql_is(self->at, "THROW")))
        source.name = tsql_name(self);
    if (derived)
        rename_columns(self, table.columns, self->at);
    skip_hints(self);

    int alias = ++self->aliases;
    for (const tsql_value *column = table.columns.items;
         column < table.columns.items + table.columns.count; column++)
        tsql_push(self, &source.columns,
                  {tsql_print(self, "t%d.\"%s\"", alias, column->sql), column->type, column->name});
    add_source(self, source);
    return tsql_print(self, "%s AS t%d", table.sql, alias);
}

/* An APPLY that only names computed values needs no join: each name stands for its expression. */
static void read_apply(tsql_translator *self)
{
    static const char refused[] = "an APPLY that does more than name computed values";
    const tsql_token *start = self->at;
    if (!tsql_take(self, "(") || !tsql_is(self->at, "SELECT VALUES") ||
        tsql_is(self->at + 1, "TOP DISTINCT"))
        tsql_unsupported(self, start, refused);
    const tsql_token *end = tsql_after_brackets(self, start);
    for (const tsql_token *at = start + 1; at < end;
         at = tsql_is(at, "(") ? tsql_after_brackets(self, at) : at + 1)
        if (tsql_is(at, "FROM WHERE UNION OVER"))
            tsql_unsupported(self, start, refused);

    bool is_row = tsql_is(self->at++, "VALUES");
    tsql_values columns = is_row ? read_row(self) : tsql_select_list(self, false);
    if (!tsql_take(self, ")") || self->scope->aggregated)
        tsql_unsupported(self, start, refused);
    for (tsql_value *column = columns.items; column < columns.items + columns.count; column++) {
        /* In ORDER BY and GROUP BY, SQLite would take a bare number for a position. */
        if (tsql_is_whole(column->type) && !strpbrk(column->sql, "t@"))
            column->sql = tsql_print(self, "(%s + 0)", column->sql);
        *column = (tsql_value){column->sql, column->type, column->name};
    }
    tsql_take(self, "AS");
    const char *name = tsql_name(self);
    add_source(self, (tsql_table){name, .columns = rename_columns(self, columns, self->at)});
}

/* `plain` is false once a comma or an APPLY has come, which SQLite would not nest as T-SQL does. */
static const char *read_join(tsql_translator *self, bool plain)
{
    const tsql_token *kind = self->at;
    if (tsql_is(kind, "RIGHT FULL") && !plain)
        tsql_unsupported(self, kind, "a RIGHT or FULL JOIN after a comma or an APPLY");
    bool outer = tsql_take(self, "LEFT RIGHT FULL");
    tsql_take(self, outer ? "OUTER" : "INNER CROSS");
    tsql_take(self, "LOOP HASH MERGE");
    tsql_expect(self, "JOIN");
    const char *source = read_source(self);
    if (tsql_is(kind, "CROSS"))
        return tsql_print(self, "JOIN %s", source);
    tsql_expect(self, "ON");
    return tsql_print(self, "%s JOIN %s ON %s", outer ? kind->text : "", source,
                      tsql_condition(self));
}

const char *tsql_from(tsql_translator *self)
{
    tsql_texts parts = {0};
    tsql_push(self, &parts, read_source(self));
    for (bool plain = true;;) {
        if (tsql_is(self->at, "PIVOT UNPIVOT TABLESAMPLE"))
            tsql_unsupported(self, self->at, self->at->text);
        if (tsql_take(self, ",")) {
            tsql_push(self, &parts, tsql_print(self, ", %s", read_source(self)));
            plain = false;
        } else if (tsql_is(self->at, "CROSS OUTER") && tsql_is(self->at + 1, "APPLY")) {
            self->at += 2;
            read_apply(self);
            plain = false;
        } else if (tsql_is(self->at, "JOIN INNER LEFT RIGHT FULL CROSS")) {
            tsql_push(self, &parts, read_join(self, plain));
        } else {
            return tsql_print(self, " FROM %s", tsql_join(self, &parts, " "));
        }
    }
}

const char *tsql_common_tables(tsql_translator *self)
{
    tsql_texts parts = {0};
    do {
        const char *name = tsql_name(self);
        const tsql_token *list = self->at;
        if (tsql_is(list, "("))
            self->at = tsql_after_brackets(self, list);
        tsql_expect(self, "AS");
        tsql_push(self, &self->common_tables, {name});
        tsql_limit(self, self->common_tables.count, TSQL_TABLES_MAX, "tables in one WITH");
        tsql_table query = tsql_subquery(self);
        number_columns(self, &query);
        const char *alias = tsql_print(self, "q%d", ++self->aliases);
        self->common_tables.items[self->common_tables.count - 1] =
            (tsql_table){name, alias, rename_columns(self, query.columns, list)};
        tsql_push(self, &parts, tsql_print(self, "%s AS (%s)", alias, query.sql));
    } while (tsql_take(self, ","));
    return tsql_print(self, "WITH %s ", tsql_join(self, &parts, ", "));
}

/* With `nearest`, it is offered every name too, which is slow. */
static const tsql_value *find_column(tsql_translator *self, const tsql_scope *scope,
                                     const char *table, const char *name, tl_nearest *nearest)
{
    const tsql_value *found = NULL;
    for (size_t i = 0; i < scope->sources.count; i++) {
        const tsql_table *source = &scope->sources.items[i];
        if (table && !tl_name_equal(source->name, table))
            continue;
        for (size_t j = 0; j < source->columns.count; j++) {
            const tsql_value *column = &source->columns.items[j];
            if (column->name && nearest)
                tl_nearest_offer(nearest, column->name);
            if (!column->name || !tl_name_equal(column->name, name))
                continue;
            if (found)
                tsql_refuse(self, self->at - 1,
                            "several columns are called '%s'; put its table's alias in front",
                            name);
            found = column;
        }
    }
    return found;
}

static _Noreturn void refuse_column(tsql_translator *self, const char *table, bool has_table)
{
    const tsql_token *name = self->at - 1;
    if (table && !has_table)
        tsql_refuse(self, name, "nothing in FROM is called '%s'", table);
    tl_nearest nearest = {name->text};
    for (const tsql_scope *scope = self->scope; scope; scope = scope->outer)
        find_column(self, scope, table, name->text, &nearest);
    tl_error cause;
    tl_nearest_explain(&nearest, "column", &cause);
    tsql_refuse(self, name, "%s", cause.text);
}

tsql_value tsql_column(tsql_translator *self)
{
    const char *table = NULL, *name = tsql_name(self);
    while (tsql_take(self, ".")) {
        table = name;
        name = tsql_name(self);
    }
    if (table && tsql_is(self->at, "("))
        tsql_unsupported(self, self->at - 1, tsql_print(self, "the function %s.%s", table, name));
    bool has_table = false;
    for (tsql_scope *scope = self->scope; scope && !has_table; scope = scope->outer) {
        const tsql_value *column = find_column(self, scope, table, name, NULL);
        if (column && scope == self->scope)
            scope->loose = self->at - 1;
        if (column)
            return (tsql_value){column->sql, column->type, name};
        has_table = table && tsql_find_table(&scope->sources, table);
    }
    refuse_column(self, table, has_table);
}
