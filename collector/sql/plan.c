/* SQLite carries a plan as text. Each term is a column's number, then a letter for how it compares,
 * then `!` if its value is a constant and `?` if not: `3>!0=?`. */
#include "collector/sql/plan.h"

#include <math.h>
#include <stdlib.h>

#include "collector/sql/columns.h"
#include "collector/sql/join_index.h"
#include "collector/sql/order.h"

enum {
    EQUAL = '=',
    AT_MOST = '<',
    AT_LEAST = '>',
    ALIKE = '~', /* equal under another collation than the column's: only the hash is of use */
    CONSTANT = '!',
    VARYING = '?',
};

enum { MAY_BE_AT_LEAST = SQLITE_INDEX_CONSTRAINT_FUNCTION, MAY_BE_AT_MOST };

int tl_sql_plan_operator(const char *function)
{
    return sqlite3_stricmp(function, TL_SQL_MAY_BE_AT_LEAST) == 0  ? MAY_BE_AT_LEAST
           : sqlite3_stricmp(function, TL_SQL_MAY_BE_AT_MOST) == 0 ? MAY_BE_AT_MOST
                                                                   : 0;
}

/* Returns 0 for a constraint that is left to SQLite. */
static char classify(const tl_tapped *table, sqlite3_index_info *info, int index)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
    size_t column = (size_t)constraint->iColumn;
    if (!constraint->usable || constraint->iColumn < 0)
        return 0;
    if (constraint->op >= MAY_BE_AT_LEAST)
        return table->columns[column].kind > TL_IN_NUMERAL ? 0
               : constraint->op == MAY_BE_AT_LEAST         ? AT_LEAST
                                                           : AT_MOST;
    const char *collation = sqlite3_vtab_collation(info, index);
    const char *family = tl_sql_kind_collation(table->columns[column].kind);
    bool own = sqlite3_strnicmp(collation, family, (int)strlen(family)) == 0;
    switch (constraint->op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_IS:
        /* SQLite would ask for each item of an IN by itself, which pays only for runs. */
        if (sqlite3_vtab_in(info, index, -1) && column != tl_tapped_run_column(table))
            return 0;
        if (own)
            return EQUAL;
        return sqlite3_stricmp(collation, "binary") == 0 ||
                       sqlite3_stricmp(collation, "nocase") == 0 ||
                       sqlite3_stricmp(collation, TL_SQL_VALUE_ORDER) == 0 ||
                       sqlite3_stricmp(collation, TL_SQL_NUMBER_ORDER) == 0
                   ? ALIKE
                   : 0;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return own ? AT_MOST : 0;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return own ? AT_LEAST : 0;
    default:
        return 0;
    }
}

static bool is_key(const tl_tapped *table, size_t column, char comparison, bool constant)
{
    return (comparison == EQUAL || comparison == ALIKE) && !constant &&
           column != tl_tapped_run_column(table);
}

int tl_sql_plan_choose(const tl_tapped *table, sqlite3_index_info *info)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    double read = (double)table->rows + 1, share = 1;
    int terms = 0, keys = 0;
    for (int i = 0; i < info->nConstraint && terms < TL_PLAN_TERMS_MAX; i++) {
        char comparison = classify(table, info, i);
        if (!comparison)
            continue;
        sqlite3_value *value;
        size_t column = (size_t)info->aConstraint[i].iColumn;
        bool constant = sqlite3_vtab_rhs_value(info, i, &value) == SQLITE_OK;
        info->aConstraintUsage[i].argvIndex = ++terms;
        info->aConstraintUsage[i].omit = info->aConstraint[i].op >= MAY_BE_AT_LEAST;
        sqlite3_str_appendf(text, "%d%c%c", (int)column, comparison, constant ? CONSTANT : VARYING);
        if (is_key(table, column, comparison, constant))
            keys++;
        else if (column == tl_tapped_run_column(table))
            read /= comparison == EQUAL ? fmax((double)table->part_count, 2) : 2;
        else
            share /= comparison == EQUAL ? 10 : 2;
    }
    info->estimatedRows = keys ? 2 : (sqlite3_int64)(read * share) + 1;
    /* A scan is dear however few its rows, since each one decodes them afresh. */
    info->estimatedCost = keys ? 10.0 / terms : 100 + read * (1 + share);
    int status = sqlite3_str_errcode(text);
    info->idxStr = sqlite3_str_finish(text);
    info->needToFreeIdxStr = true;
    return status;
}

/* How many blocks belong to runs under `run`. */
static size_t count_blocks_under(const tl_tapped *table, double run)
{
    size_t low = 0, high = table->block_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((double)table->blocks[middle].part->source.run < run)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void narrow_runs(tl_sql_plan *self, const tl_tapped *table, const tl_sql_condition *runs)
{
    size_t first = count_blocks_under(table, runs->least);
    size_t end = count_blocks_under(table, floor(runs->greatest) + 1);
    self->first = first > self->first ? first : self->first;
    self->end = end < self->end ? end : self->end;
}

void tl_sql_plan_read(tl_sql_plan *self, const tl_tapped *table, const char *text,
                      sqlite3_value **values, bool for_index)
{
    self->condition_count = self->key_count = self->hash = self->first = 0;
    self->end = table->block_count;
    self->one_run = false;
    for (char *rest = NULL; text && *text; text = rest + 2) {
        size_t column = strtoul(text, &rest, 10);
        char comparison = rest[0];
        bool constant = rest[1] == CONSTANT, of_runs = column == tl_tapped_run_column(table);
        tl_sql_value value = tl_sql_value_of(*values++);
        if (is_key(table, column, comparison, constant)) {
            self->keys[self->key_count++] = column;
            self->hash = tl_join_hash(self->hash, table->columns[column].kind, &value);
        }
        /* Each run can have an index of its own. */
        bool pins_run = of_runs && comparison == EQUAL;
        tl_sql_condition *condition = &self->conditions[self->condition_count];
        if (pins_run && value.type == SQLITE_NULL)
            self->end = 0;
        if (comparison == ALIKE || (for_index && !constant && !pins_run) ||
            !tl_sql_condition_make(condition, table, column, comparison == AT_MOST,
                                   comparison == AT_LEAST, &value))
            continue;
        self->one_run |= pins_run;
        if (of_runs)
            narrow_runs(self, table, condition);
        else
            self->condition_count++;
    }
}
