#include "collector/sql/amend/glossary.h"

#include <search.h>

typedef struct {
    const char *name;
    unsigned holds;
    bool is_alias;
    const tl_tapped *table; /* of a source that is tapped */
    bool is_view, is_other; /* of one that is not, or not only that */
} entry;

static int by_name(const void *left, const void *right)
{
    return sqlite3_stricmp(((const entry *)left)->name, ((const entry *)right)->name);
}

static entry *find(void *const *tree, const char *name)
{
    entry **found = (entry **)tfind(&(entry){name}, tree, by_name);
    return found ? *found : NULL;
}

/* Returns NULL if memory runs out. */
static entry *enter(tl_glossary *self, void **tree, const char *name)
{
    entry *found = find(tree, name);
    if (found)
        return found;
    self->has_grown = true;
    entry *made = tl_arena_array(&self->draft->arena, 1, sizeof *made);
    if (made && (made->name = tl_arena_text(&self->draft->arena, name)) &&
        tsearch(made, tree, by_name))
        return made;
    self->draft->failed = true;
    return NULL;
}

static void add_name(tl_glossary *self, const char *name, unsigned holds, bool is_alias)
{
    entry *found = enter(self, &self->columns, name);
    if (!found)
        return;
    self->has_grown |= (holds & ~found->holds) || (is_alias && !found->is_alias);
    found->holds |= holds;
    found->is_alias |= is_alias;
}

static unsigned held_by(const tl_tapped_column *column)
{
    static const unsigned holds[] = {
        [TL_IN_INTEGER] = TL_HOLDS_NUMBERS,   [TL_IN_REAL] = TL_HOLDS_REALS,
        [TL_IN_UNSIGNED] = TL_HOLDS_UNSIGNED, [TL_IN_NUMERAL] = TL_HOLDS_NUMERALS,
        [TL_IN_TEXT] = TL_HOLDS_TEXT,         [TL_IN_INSTANT] = TL_HOLDS_INSTANTS,
        [TL_IN_BLOB] = TL_HOLDS_UNKNOWN};
    return holds[column->kind];
}

void tl_glossary_add_source(tl_glossary *self, size_t table, size_t alias)
{
    const char *name = tl_draft_name(self->draft, table);
    const tl_tapped *tapped = tl_sql_tables_next(self->tables, NULL);
    while (tapped && sqlite3_stricmp(tapped->name, name) != 0)
        tapped = tl_sql_tables_next(self->tables, tapped);
    entry *source = enter(self, &self->sources, tl_draft_name(self->draft, alias));
    if (!source || (tapped && tapped == source->table))
        return;
    for (size_t i = 0; tapped && i <= tl_tapped_row_column(tapped); i++)
        add_name(self, tapped->columns[i].sql_name, held_by(&tapped->columns[i]), false);
    if (tapped && !source->table)
        source->table = tapped;
    else if (!tapped && tl_draft_is(self->draft, table - 1, "."))
        source->is_view = true;
    else
        source->is_other = true;
}

void tl_glossary_add_alias(tl_glossary *self, size_t alias, unsigned holds)
{
    add_name(self, tl_draft_name(self->draft, alias), holds, true);
}

tl_term tl_glossary_find(tl_glossary *self, size_t first, size_t last)
{
    const entry *source =
        first < last ? find(&self->sources, tl_draft_name(self->draft, last - 2)) : NULL;
    const entry *column = find(&self->columns, tl_draft_name(self->draft, last));
    if (!column || (source && !source->table && !source->is_other))
        return (tl_term){first, last, TL_HOLDS_UNKNOWN, TL_TERM_NAME};
    const tl_tapped *table = source && !source->is_view && !source->is_other ? source->table : NULL;
    for (size_t i = 0; table && i <= tl_tapped_row_column(table); i++)
        if (sqlite3_stricmp(table->columns[i].sql_name, column->name) == 0)
            return (tl_term){first, last, held_by(&table->columns[i]), TL_TERM_COLUMN};
    return (tl_term){first, last, column->holds, column->is_alias ? TL_TERM_NAME : TL_TERM_COLUMN};
}

static void leave_to_arena(void *unused)
{
    (void)unused;
}

void tl_glossary_free(tl_glossary *self)
{
    tdestroy(self->columns, leave_to_arena);
    tdestroy(self->sources, leave_to_arena);
}
