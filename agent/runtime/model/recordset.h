/* recordset.h - rows that a variable holds. */
#ifndef TL_RUNTIME_MODEL_RECORDSET_H
#define TL_RUNTIME_MODEL_RECORDSET_H

#include "agent/runtime/model/model.h"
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

#endif
