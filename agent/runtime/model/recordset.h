/* recordset.h - rows that a variable holds, and the setting of variables from a row. */
#ifndef TL_RUNTIME_MODEL_RECORDSET_H
#define TL_RUNTIME_MODEL_RECORDSET_H

#include "agent/runtime/engine/task.h"
#include "proto/rows/builder.h"

/* A loop goes on with its rows even if a task inside it gives the variable others. */
typedef struct tl_recordset {
    size_t holders;
    tl_schema columns;
    tl_builder rows;
    tl_arena arena;
} tl_recordset;

/* Copies the columns. The caller is its one holder. */
int tl_recordset_new(tl_schema columns, tl_recordset **recordset, tl_error *error);
int tl_recordset_add(tl_recordset *self, const tl_batch *batch, tl_error *error);
void tl_recordset_release(tl_recordset *self); /* takes NULL */

/* Makes a text variable a holder too, whose own value then says how many rows there are. A check
 * needs no rows. */
int tl_context_assign_rows(tl_context *self, const char *name, tl_recordset *rows, tl_error *error);

/* The column that an entry of a map of variables asks for: by name, or by position from 0. */
int tl_entry_find_column(const tl_node *entry, tl_schema columns, tl_error *error);

/* Sets each variable of such a map, which may be NULL. A check has no batch. */
int tl_context_assign_row(tl_context *self, const tl_node *map, tl_schema columns,
                          const tl_batch *batch, size_t row, tl_error *error);

#endif
