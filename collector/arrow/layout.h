/* layout.h - columns as Arrow has them, in memory that is handed to the consumer.
 *
 * Text is valid UTF-8, with `\xNN` for other bytes, and a GUID is text. Times are counted in
 * microseconds or nanoseconds, and a TIMESTAMPTZ is the TIMESTAMP of its instant in UTC. */
#ifndef TL_ARROW_LAYOUT_H
#define TL_ARROW_LAYOUT_H

#include "proto/rows/typed.h"

typedef struct {
    char text[16];
} tl_arrow_format;

/* With `views`, text has Arrow's newer layout, with 16 bytes for each value in place of offsets. */
tl_arrow_format tl_arrow_format_of(const tl_field *field, bool views);

typedef struct {
    tl_column column;
    const void *views; /* NULL unless they stand in for the column's offsets */
    int64_t size;      /* of the values */
    void *memory;      /* that all of this lies in */
} tl_arrow_column;

/* Accepts all zeros. */
void tl_arrow_column_free(tl_arrow_column *self);

/* For one thread. It starts as all zeros but for `views`. */
typedef struct {
    bool views;
    tl_typed_column printed;
    tl_column_builder escaped;
} tl_arrow_writer;

/* The result may outlive the writer. Free it even after a failure. */
int tl_arrow_write(tl_arrow_writer *self, const char *name, tl_column column, size_t rows,
                   tl_arrow_column *out, tl_error *error);
void tl_arrow_writer_free(tl_arrow_writer *self);

#endif
