/* values.h - the columns that a step sends to a database, converted to the types that await them.
 *
 * SQL Server ends the whole transaction at a text that it cannot convert, and SQLite stores it as
 * it is. So the conversion is done here, where a failure is only a bad row. */
#ifndef TL_RUNTIME_DATABASE_VALUES_H
#define TL_RUNTIME_DATABASE_VALUES_H

#include "agent/runtime/engine/component.h"
#include "proto/expr/conversion.h"

/* All zeros can be freed. It must stay where it is. */
typedef struct {
    tl_locale locale; /* by which text is read; set it before adding a column */
    struct tl_db_value *items;
    tl_column *columns; /* of the latest batch, in the order that they were added */
    size_t count;
} tl_db_values;

int tl_db_values_open(tl_db_values *self, const tl_step *step, size_t most, tl_error *error);

/* Adds a column of the step's input. With no `type`, it has the one that the step's 'types' give
 * it, or else is sent as it is. */
int tl_db_values_add(tl_db_values *self, const tl_step *step, size_t source,
                     const tl_column_type *type, tl_error *error);

int tl_db_values_convert(tl_db_values *self, const tl_batch *batch, tl_error *error);

/* Returns -EDOM for a row of the latest batch that has a value which did not convert. */
int tl_db_values_check(const tl_db_values *self, size_t row, tl_error *error);

void tl_db_values_free(tl_db_values *self);

#endif
