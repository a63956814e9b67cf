/* json_writer.h - writes JSON objects and arrays into a buffer, with their keys and commas.
 *
 * Each function that takes a `key` adds a member to the open object or, if the key is NULL, an
 * element to the open array. The writer has no state: it sees from the buffer's last byte whether a
 * comma is due. So a document must begin in an empty buffer or after white space, and a caller that
 * sends a document in parts must leave the last byte in the buffer. */
#ifndef TL_VALUE_JSON_WRITER_H
#define TL_VALUE_JSON_WRITER_H

#include "proto/value/json_text.h"

/* Writes what goes before a value. The caller then adds the value itself. */
void tl_json_key(tl_buffer *out, const char *key);

void tl_json_begin_object(tl_buffer *out, const char *key);
void tl_json_end_object(tl_buffer *out);
void tl_json_begin_array(tl_buffer *out, const char *key);
void tl_json_end_array(tl_buffer *out);

/* Closes an object that has a line to itself. */
void tl_json_end_line(tl_buffer *out);

void tl_json_null(tl_buffer *out, const char *key);
void tl_json_bool(tl_buffer *out, const char *key, bool value);

/* For counts and ids, which are always written as numbers. Users' values go to tl_json_scalar. */
void tl_json_int(tl_buffer *out, const char *key, int64_t value);
void tl_json_uint(tl_buffer *out, const char *key, uint64_t value);

/* NaN and the infinities are written as strings. */
void tl_json_real(tl_buffer *out, const char *key, double value);

void tl_json_span(tl_buffer *out, const char *key, tl_span value);

/* A NULL `value` is written as null. */
void tl_json_text(tl_buffer *out, const char *key, const char *value);

#endif
