/* schema.h - the names and types of columns, and the one rule for matching columns by name.
 *
 * A name matches the column that has exactly that name. Failing that, it matches one whose name
 * differs only in case or in the spaces round it. */
#ifndef TL_ROWS_SCHEMA_H
#define TL_ROWS_SCHEMA_H

#include "proto/base/arena.h"
#include "proto/value/value.h"

#define TL_COLUMNS_MAX 16384

typedef struct {
    const char *name;
    tl_type type;
    int scale;
} tl_field;

typedef struct tl_schema_index tl_schema_index;

typedef struct {
    const tl_field *fields;
    size_t width;
    char separator; /* of the file that the rows came from, or 0; it helps to read their numbers */
    const tl_schema_index *index; /* optional; it is ignored once `fields` or `width` has changed */
} tl_schema;

/* Returns the index of the column, or -ENOENT if none matches or several match inexactly. The
 * message then has the nearest name. Without an index this reads every name. */
int tl_schema_find(const tl_schema *self, const char *name, tl_error *error);

/* Whether one or more columns match. */
bool tl_schema_has(const tl_schema *self, const char *name);

/* An index gives the same answers as tl_schema_find, in constant time. It lives in `arena`, and the
 * fields must outlive it. NULL is for lack of memory. */
tl_schema_index *tl_schema_index_new(const tl_schema *schema, tl_arena *arena);
int tl_schema_index_find(const tl_schema_index *self, const char *name, tl_error *error);

/* For each column of `self`, gives the index of its match in `other`, or -1. No column is matched
 * twice, and names that repeat are paired in order. With `exact`, only identical names match. The
 * result lives in `arena`, and is NULL for lack of memory. */
int *tl_schema_pair(const tl_schema *self, const tl_schema *other, bool exact, tl_arena *arena);

/* Gives every column a name of its own. The second `a` becomes `a_2`, and a NULL name `Column N`,
 * counting from 0. A name that was given is never lost to one that is made up. New names live in
 * `arena`. Returns 0 or -ENOMEM. */
int tl_fields_make_distinct(tl_field *fields, size_t width, tl_arena *arena);

#endif
