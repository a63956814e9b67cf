#include "agent/runtime/database/sqlite_engine.h"

#include <math.h>

static _Thread_local sqlite3 **catcher;

static int on_open(sqlite3 *opened, __attribute__((unused)) char **message,
                   __attribute__((unused)) const sqlite3_api_routines *api)
{
    if (!catcher)
        return SQLITE_OK;
    *catcher = opened;
    return sqlite3_db_config(opened, SQLITE_DBCONFIG_MAINDBNAME, "dbo");
}

void tl_sqlite_intercept(sqlite3 **engine)
{
    catcher = engine;
    (engine ? sqlite3_auto_extension : sqlite3_cancel_auto_extension)((void (*)(void))on_open);
}

/* After a semicolon, SQLite finds a text complete only if it is all blanks and comments. */
static bool is_blank(const char *sql)
{
    char *text = sqlite3_mprintf(";%s", sql);
    bool blank = text && sqlite3_complete(text);
    sqlite3_free(text);
    return blank;
}

/* The semicolon that ends the first statement, or else the end of the text. */
static char *statement_end(char *sql)
{
    char *end = sql;
    for (; *(end = strchrnul(end, ';')); end++) {
        char after = end[1];
        end[1] = '\0';
        bool complete = sqlite3_complete(sql);
        end[1] = after;
        if (complete)
            break;
    }
    return end;
}

char *tl_sqlite_take_statement(char **script)
{
    while (**script) {
        char *start = *script, *end = statement_end(start);
        *script = end + (*end != '\0');
        *end = '\0';
        if (!is_blank(start))
            return start;
    }
    return NULL;
}

int tl_sqlite_name_columns(sqlite3 *engine, const char *sql, tl_field *fields, size_t width,
                           tl_arena *arena)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(engine, sql, -1, &statement, NULL);
    int result = 0;
    for (int i = 0; (size_t)sqlite3_column_count(statement) == width && (size_t)i < width; i++) {
        const char *name = tl_arena_text(arena, sqlite3_column_name(statement, i));
        if (!name)
            result = -ENOMEM;
        else if (*name)
            fields[i].name = name;
    }
    sqlite3_finalize(statement);
    return result;
}

typedef struct {
    uint64_t cell;
    double value;
} kept_double;

static bool has_nul(sqlite3_value *cell)
{
    const char *text = (const char *)sqlite3_value_text(cell);
    return text && strlen(text) != (size_t)sqlite3_value_bytes(cell);
}

/* A statement that another one runs, as a virtual table does, is traced as a comment. */
static int on_trace(unsigned event, void *context, void *statement, void *sql)
{
    tl_sqlite_doubles *self = context;
    int width = sqlite3_column_count(statement);
    if (event == SQLITE_TRACE_STMT && !self->statement && width && sql == sqlite3_sql(statement))
        self->statement = statement;
    if (event != SQLITE_TRACE_ROW || statement != self->statement)
        return 0;
    for (int i = 0; i < width; i++, self->cells++) {
        sqlite3_value *cell = sqlite3_column_value(statement, i); /* the step holds the lock */
        int type = sqlite3_value_type(cell);
        if (type == SQLITE_FLOAT || (type == SQLITE_TEXT && has_nul(cell)))
            tl_buffer_add(&self->queue,
                          &(kept_double){self->cells,
                                         type == SQLITE_FLOAT ? sqlite3_value_double(cell) : NAN},
                          sizeof(kept_double));
    }
    return 0;
}

void tl_sqlite_doubles_watch(tl_sqlite_doubles *self, sqlite3 *engine, const char *sql)
{
    /* A virtual table runs statements of its own when it is first named. */
    sqlite3_stmt *trial = NULL;
    sqlite3_prepare_v2(engine, sql, -1, &trial, NULL);
    sqlite3_finalize(trial);
    *self = (tl_sqlite_doubles){engine};
    tl_sqlite_doubles_restart(self);
}

void tl_sqlite_doubles_restart(tl_sqlite_doubles *self)
{
    tl_buffer_clear(&self->queue);
    *self = (tl_sqlite_doubles){self->engine, .queue = self->queue};
    if (self->engine)
        sqlite3_trace_v2(self->engine, SQLITE_TRACE_STMT | SQLITE_TRACE_ROW, on_trace, self);
}

bool tl_sqlite_doubles_take(tl_sqlite_doubles *self, uint64_t cell, double *value)
{
    const kept_double *kept = (const kept_double *)self->queue.data;
    if (self->queue.size == 0 || kept[self->taken].cell != cell)
        return false;
    *value = kept[self->taken++].value;
    if (self->taken * sizeof *kept == self->queue.size)
        self->taken = self->queue.size = 0;
    return true;
}

void tl_sqlite_doubles_free(tl_sqlite_doubles *self)
{
    if (self->engine)
        sqlite3_trace_v2(self->engine, 0, NULL, NULL);
    tl_buffer_free(&self->queue);
}
