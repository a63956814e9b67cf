/* csv_support.h - what the tests of CSV share. */
#ifndef TL_CSV_SUPPORT_H
#define TL_CSV_SUPPORT_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/csv/reader.h"
#include "tests/unit/unit.h"

/* Each cell is `[text]`, or `~` for NULL, and each row ends with a line break. */
static inline void csv_show(const tl_batch *batch, tl_buffer *out)
{
    for (size_t row = 0; row < batch->rows; row++) {
        for (const tl_column *column = batch->columns; column < batch->columns + batch->width;
             column++) {
            if (tl_column_is_null(column, row)) {
                tl_buffer_add_byte(out, '~');
                continue;
            }
            tl_span text = tl_column_text(column, row);
            tl_buffer_add_byte(out, '[');
            tl_buffer_add(out, text.data, text.size);
            tl_buffer_add_byte(out, ']');
        }
        tl_buffer_add_byte(out, '\n');
    }
}

/* Adds the names as `<a><b>` on a line unless there is no header, then the rows, then any error. */
static inline int csv_show_file(const char *path, tl_csv_options options, tl_buffer *out)
{
    tl_csv_reader *reader = NULL;
    tl_error error;
    int result = tl_csv_reader_open(path, &options, &reader, &error);
    if (result == 0 && !options.no_header) {
        tl_schema schema = tl_csv_reader_schema(reader);
        for (size_t i = 0; i < schema.width; i++)
            tl_buffer_printf(out, "<%s>", schema.fields[i].name);
        tl_buffer_add_byte(out, '\n');
    }
    for (tl_batch batch;
         result == 0 && (result = tl_csv_reader_next(reader, &batch, &error)) == 0 && batch.rows;)
        csv_show(&batch, out);
    if (result < 0) {
        unit_expect(strncmp(error.text, path, strlen(path)) == 0, "no file in: %s", error.text);
        tl_buffer_add_text(out, error.text + strlen(path) + strlen(": "));
    }
    tl_csv_reader_close(reader);
    return result;
}

/* Returns the path, which is the same each time. */
static inline const char *csv_save(tl_span text)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/input.csv", unit_folder());
    remove(path);
    FILE *file = fopen(path, "w");
    unit_expect(file && fwrite(text.data, 1, text.size, file) == text.size && fclose(file) == 0,
                "cannot write %s", path);
    return path;
}

static inline bool csv_same(const tl_buffer *left, const tl_buffer *right)
{
    return left->size == right->size &&
           memcmp(tl_buffer_span(left).data, tl_buffer_span(right).data, left->size) == 0;
}

/* A copy with nothing to spare after it, so that the sanitizer sees any read past the end. */
static inline char *csv_tight_copy(tl_span text)
{
    char *copy = malloc(text.size ? text.size : 1);
    unit_expect(copy, "out of memory");
    return memcpy(copy, text.data, text.size);
}

#endif
