/* json.h - a line of JSON as a row, with a column for each key.
 *
 * A string is unescaped and null is NULL. Any other value stays the text that it was, which is why
 * no JSON library does this: they round numbers and lay nested values out anew.
 *
 * A column's scale says whether it has had only strings. Once it has had another value, a string
 * such as "1" keeps its quotes there, so that it differs from the number. */
#ifndef TL_PROBE_JSON_H
#define TL_PROBE_JSON_H

#include "agent/wrap/probe/row_buffer.h"
#include "proto/base/hash_table.h"

/* All zeros has met no key. */
typedef struct {
    tl_hash_table keys; /* numbered as their columns, each with the latest `line` that had it */
    tl_buffer members, text, key;
    tl_buffer hidden; /* tl_span: the values inside this line's nested ones that a mask covers */
    uint64_t line;
} tl_json_lines;

/* Adds a row to the buffer, as raw text if the line is not one JSON object. */
void tl_json_lines_add(tl_json_lines *self, tl_span line, tl_row_buffer *buffer);

void tl_json_lines_free(tl_json_lines *self);

#endif
