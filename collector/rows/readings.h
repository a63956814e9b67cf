/* readings.h - what the columns of stored rows mean, and the user's --as. */
#ifndef TL_ROWS_READINGS_H
#define TL_ROWS_READINGS_H

#include "collector/rows/rowset.h"
#include "proto/expr/expr.h"
#include "proto/rows/typed.h"

typedef struct {
    const char *column;
    tl_as as;
} tl_override;

/* All zeros is none. */
typedef struct {
    tl_override *items;
    size_t count;
} tl_overrides;

/* Adds one COLUMN=READING, in `arena`. Returns 0, -ENOMEM or -EINVAL. */
int tl_overrides_add(tl_overrides *self, const char *text, tl_arena *arena, tl_error *error);

/* Fails, with the nearest name, if an override names a column that none of the schemas has. */
int tl_overrides_check(const tl_overrides *self, const tl_schema *schemas, size_t count,
                       tl_error *error);

/* Applies those that name one of its columns. Call it before any reading is asked for. */
void tl_rowset_override(tl_rowset *self, const tl_overrides *overrides);

/* The reading of a column, which for one that is not text is its own type. It is worked out at the
 * first call and then remembered. Threads may call this at once, each with its own store, and a
 * part of a rowset has the readings of the whole. */
int tl_rowset_reading(const tl_rowset *self, tl_store *store, size_t column, tl_reading *reading,
                      tl_error *error);

/* For a table that joins several rowsets under one reading. The first adds to `evidence`. */
int tl_rowset_evidence(const tl_rowset *self, tl_store *store, size_t column, tl_evidence *evidence,
                       tl_error *error);
void tl_rowset_set_reading(tl_rowset *self, size_t column, const tl_reading *reading);

/* Compiles a --where, which gives the columns their readings itself. */
int tl_rowset_filter(const tl_rowset *self, tl_store *store, const char *where, tl_expr **filter,
                     tl_error *error);

/* Adds the notes on the readings that a --where depends on. It may be NULL. */
void tl_rowset_note_filter(const tl_rowset *self, tl_store *store, const char *where,
                           tl_buffer *notes);

/* What a command does with a column, which decides what the user must be told. */
typedef enum {
    TL_USE_MATCH = 1,   /* groups, matches or shows its values: may they be versions? */
    TL_USE_MEASURE = 2, /* orders or adds them: are there strays, and why is it text? */
} tl_use;

/* Adds a line for each thing to tell, unless `notes` has it. `uses` are tl_use bits. */
void tl_reading_note(const tl_reading *self, const char *column, unsigned uses, tl_buffer *notes);

#endif
