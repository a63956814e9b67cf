/* json.h - the rows of an answer as JSON. */
#ifndef TL_JSON_H
#define TL_JSON_H

#include "collector/query/table.h"
#include "proto/json_text.h"

/* As tl_json_scalar, but a list is an array. */
void tl_json_value(tl_type type, int scale, const tl_value *value, tl_buffer *out);

/* `"name":value` for each field, with commas between and no braces round them. */
void tl_json_members(const tl_schema *schema, const tl_value *row, tl_buffer *out);

/* `,"name":[…]`, with an object for each row. */
void tl_json_table(const char *name, const tl_table *table, tl_buffer *out);

#endif
