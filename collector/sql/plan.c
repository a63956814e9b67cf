#include "collector/sql/plan.h"

#include <math.h>
#include <sys/param.h>

/* SQLite carries a plan as a string. This one has a number in hexadecimal for each term, and
 * after a semicolon one for each byte of its shape. */
typedef union {
    struct {
        unsigned column : 16;
        unsigned accepts : 4; /* none for a key that is compared without case, by SQLite */
        unsigned order : 2;
        bool constant : 1, list : 1, key : 1;
    };
    unsigned bits;
} term;

static unsigned outcomes_of(int operator)
{
    switch (operator) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return TL_EQUAL;
    case SQLITE_INDEX_CONSTRAINT_IS:
        return TL_EQUAL | TL_BOTH_NULL;
    case SQLITE_INDEX_CONSTRAINT_NE:
        return TL_LESS | TL_GREATER;
    case SQLITE_INDEX_CONSTRAINT_LT:
        return TL_LESS;
    case SQLITE_INDEX_CONSTRAINT_LE:
        return TL_LESS | TL_EQUAL;
    case SQLITE_INDEX_CONSTRAINT_GT:
        return TL_GREATER;
    case SQLITE_INDEX_CONSTRAINT_GE:
        return TL_GREATER | TL_EQUAL;
    default:
        return 0;
    }
}

/* Returns false for a constraint that is left to SQLite. */
static bool classify(const tl_tapped *table, sqlite3_index_info *info, int index, term *out)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
    *out = (term){{(unsigned)constraint->iColumn, outcomes_of(constraint->op)}};
    if (!constraint->usable || constraint->iColumn < 0 || !out->accepts)
        return false;
    sqlite3_value *constant = NULL;
    out->constant = sqlite3_vtab_rhs_value(info, index, &constant) == SQLITE_OK;
    if (out->column == tl_tapped_run_column(table))
        return constraint->op != SQLITE_INDEX_CONSTRAINT_NE;

    /* SQLite does not tell the collation of a <>, but for a number that is of no account. */
    if (constraint->op == SQLITE_INDEX_CONSTRAINT_NE) {
        tl_sql_value value = out->constant ? tl_sql_value_of(constant) : tl_sql_null();
        return tl_sql_number_in(&value).type != SQLITE_NULL;
    }
    const char *collation = sqlite3_vtab_collation(info, index);
    while (out->order < TL_SQL_ORDERS &&
           sqlite3_stricmp(collation, tl_sql_order_names[out->order]) != 0)
        out->order++;
    out->list = sqlite3_vtab_in(info, index, -1);
    out->key = !out->list && !out->constant && (out->accepts & ~TL_BOTH_NULL) == TL_EQUAL;
    if (out->order < TL_SQL_ORDERS)
        return !out->list || out->order == TL_BY_BYTES;
    out->accepts = out->order = 0;
    return out->key && sqlite3_stricmp(collation, "nocase") == 0;
}

static bool has_key(const tl_tapped *table, sqlite3_index_info *info)
{
    term found;
    for (int i = 0; i < info->nConstraint; i++)
        if (classify(table, info, i, &found) && found.key)
            return true;
    return false;
}

/* Whether every constraint is a constant that the table alone decides, or is no test of a row. */
static bool is_exact(const tl_tapped *table, sqlite3_index_info *info)
{
    for (int i = 0; i < info->nConstraint; i++) {
        int kind = info->aConstraint[i].op;
        term found;
        if (kind == SQLITE_INDEX_CONSTRAINT_LIMIT || kind == SQLITE_INDEX_CONSTRAINT_OFFSET)
            continue;
        if (!classify(table, info, i, &found) || !found.constant)
            return false;
        bool is_one_run = found.column == tl_tapped_run_column(table) && found.accepts == TL_EQUAL;
        if (!info->aConstraintUsage[i].omit && !is_one_run)
            return false;
    }
    return true;
}

static void add_shape(tl_tapped *table, sqlite3_index_info *info, sqlite3_str *text)
{
    tl_sql_shape shape = tl_sql_shape_choose(table, info, is_exact(table, info));
    for (size_t i = 0; shape.kind != TL_AS_STORED && i < sizeof shape; i++)
        sqlite3_str_appendf(text, i ? "%x " : ";%x ", ((const uint8_t *)&shape)[i]);
}

int tl_sql_plan_choose(tl_tapped *table, sqlite3_index_info *info)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    double read = (double)table->rows + 1, share = 1;
    bool keyed = has_key(table, info);
    int terms = 0;
    for (int i = 0; i < info->nConstraint && terms < TL_PLAN_TERMS_MAX; i++) {
        term found;
        /* A join would copy the list of an IN again for each row that it looks up. */
        if (!classify(table, info, i, &found) || (found.list && keyed))
            continue;
        bool of_runs = found.column == tl_tapped_run_column(table);
        bool equal = !(found.accepts & (TL_LESS | TL_GREATER));
        if (found.list)
            sqlite3_vtab_in(info, i, true);
        info->aConstraintUsage[i].argvIndex = ++terms;
        info->aConstraintUsage[i].omit = found.accepts && !of_runs;
        sqlite3_str_appendf(text, "%x ", found.bits);
        if (of_runs)
            read /= equal ? fmax((double)table->part_count, 2) : 2;
        else
            share /= equal ? 10 : 2;
    }
    if (!keyed)
        add_shape(table, info, text);
    info->estimatedRows = keyed ? 2 : (sqlite3_int64)(read * share) + 1;
    /* A scan is dear however few its rows, since each one decodes them afresh. */
    info->estimatedCost = keyed ? 10.0 / terms : 100 + read * (1 + share);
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

/* SQLite tests `_run` again, so this may leave too many. Each run can have an index of its own,
 * but a range of runs that varies cannot. */
static void narrow_runs(tl_sql_plan *self, const tl_tapped *table, term of, tl_sql_value value,
                        bool keyed)
{
    bool equal = !(of.accepts & (TL_LESS | TL_GREATER));
    tl_sql_value number = tl_sql_number_in(&value);
    if (value.type == SQLITE_NULL)
        self->end = 0;
    if (number.type == SQLITE_NULL || (keyed && !equal && !of.constant))
        return;
    double run = number.type == SQLITE_INTEGER ? (double)number.integer : number.real;
    self->one_run |= equal;
    if (!(of.accepts & TL_LESS))
        self->first = MAX(self->first, count_blocks_under(table, run));
    if (!(of.accepts & TL_GREATER))
        self->end = MIN(self->end, count_blocks_under(table, floor(run) + 1));
}

static bool read_list(tl_hash_table *set, sqlite3_value *list)
{
    tl_hash_table_free(set);
    *set = (tl_hash_table){0};
    sqlite3_value *item = NULL;
    int status = sqlite3_vtab_in_first(list, &item);
    for (; status == SQLITE_OK; status = sqlite3_vtab_in_next(list, &item)) {
        tl_sql_value value = tl_sql_value_of(item);
        if (!tl_sql_set_add(set, &value))
            return false;
    }
    return status == SQLITE_DONE;
}

static tl_sql_value copy_value(sqlite3_value *from, tl_buffer *text)
{
    tl_sql_value value = tl_sql_value_of(from);
    if (value.type == SQLITE_TEXT || value.type == SQLITE_BLOB) {
        text->size = 0;
        tl_buffer_add(text, value.bytes.data, value.bytes.size);
        value.bytes = tl_buffer_span(text);
    }
    return value;
}

static void add_condition(tl_sql_plan *self, term of, const tl_sql_condition *condition)
{
    tl_sql_condition *place = &self->conditions[self->condition_count++];
    if (of.constant) {
        *place = self->conditions[self->constant_count];
        place = &self->conditions[self->constant_count++];
    }
    *place = *condition;
}

static unsigned read_number(const char **text)
{
    unsigned number = 0;
    for (char digit; (digit = *(*text)++) != ' ';)
        number = number << 4 | (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return number;
}

static size_t read_terms(const char *text, term terms[TL_PLAN_TERMS_MAX], bool *keyed,
                         tl_sql_shape *shape)
{
    size_t count = 0;
    for (; *text && *text != ';'; count++) {
        terms[count].bits = read_number(&text);
        *keyed |= terms[count].key;
    }
    shape->kind = TL_AS_STORED;
    text += *text == ';';
    for (size_t i = 0; *text; i++)
        ((uint8_t *)shape)[i] = (uint8_t)read_number(&text);
    return count;
}

int tl_sql_plan_read(tl_sql_plan *self, const tl_tapped *table, const char *text,
                     sqlite3_value **values)
{
    self->condition_count = self->constant_count = self->key_count = self->first = 0;
    self->end = table->block_count;
    self->one_run = false;
    term terms[TL_PLAN_TERMS_MAX];
    bool keyed = false;
    size_t count = read_terms(text ?: "", terms, &keyed, &self->shape);
    for (size_t i = 0; i < count; i++) {
        term of = terms[i];
        if (of.list) {
            if (!read_list(&self->sets[i], values[i]))
                return -ENOMEM;
            add_condition(self, of, &(tl_sql_condition){of.column, .set = &self->sets[i]});
            continue;
        }
        tl_sql_value value = copy_value(values[i], &self->texts[i]);
        if (self->texts[i].failed)
            return -ENOMEM;
        if (of.key) {
            self->keys[self->key_count] = (tl_sql_key){of.column, of.order};
            self->key_values[self->key_count++] = value;
        }
        if (of.column == tl_tapped_run_column(table)) {
            narrow_runs(self, table, of, value, keyed);
        } else if (of.accepts) {
            tl_sql_condition condition =
                tl_sql_condition_of(of.column, of.accepts, of.order, &value);
            add_condition(self, of, &condition);
        }
    }
    return 0;
}

void tl_sql_plan_free(tl_sql_plan *self)
{
    for (size_t i = 0; i < TL_PLAN_TERMS_MAX; i++) {
        tl_buffer_free(&self->texts[i]);
        tl_hash_table_free(&self->sets[i]);
    }
}
