/* table_json.h - the rows of an answer as JSON. */
#ifndef TL_ROWS_TABLE_JSON_H
#define TL_ROWS_TABLE_JSON_H

#include "collector/rows/table.h"
#include "proto/value/json_writer.h"

/* The scale of a text field of an answer whose values are JSON that Tapline wrote itself. */
enum { TL_JSON = TL_LIST - 1 };

/* As tl_json_scalar, but a list is an array. */
void tl_json_value(tl_type type, int scale, const tl_value *value, tl_buffer *out);

/* Adds a member for each field to the open object. */
void tl_json_members(const tl_schema *schema, const tl_value *row, tl_buffer *out);

/* Opens an object with the fields of one row. The caller may add to it, and closes it. */
void tl_json_begin_row(const char *key, const tl_table *table, size_t row, tl_buffer *out);

/* Adds a member that is an array, with an object for each row. */
void tl_json_table(const char *name, const tl_table *table, tl_buffer *out);

/* A sink that adds an object for each row to the open array. */
typedef struct {
    tl_sink sink;
    const tl_schema *schema;
    tl_buffer *out;
} tl_json_array;

tl_json_array tl_json_array_of(const tl_schema *schema, tl_buffer *out);

#endif
