/* glossary.h - what each name in a query holds.
 *
 * The whole query is one scope, so a name that has several meanings holds what any of them does. */
#ifndef TL_SQL_AMEND_GLOSSARY_H
#define TL_SQL_AMEND_GLOSSARY_H

#include "collector/sql/amend/draft.h"
#include "collector/sql/amend/term.h"
#include "collector/sql/module.h"

/* Set the first two in one of all zeros. Its functions take names as the indexes of tokens. */
typedef struct {
    const tl_sql_tables *tables;
    tl_draft *draft;
    bool has_grown; /* set when it learns something */
    void *columns, *sources;
} tl_glossary;

/* A table after FROM, which goes by `alias`. For a subquery, `table` is its parenthesis. */
void tl_glossary_add_source(tl_glossary *self, size_t table, size_t alias);

void tl_glossary_add_alias(tl_glossary *self, size_t alias, unsigned holds);

/* The column that these tokens name, with or without its table. */
tl_term tl_glossary_find(tl_glossary *self, size_t first, size_t last);

void tl_glossary_free(tl_glossary *self);

#endif
