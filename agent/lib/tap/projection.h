/* projection.h - a projection turns a path's columns into those that a tap, or the last rows, may
 * keep. It chooses some, masks some, and takes the secrets out of the rest. */
#ifndef TL_TAP_PROJECTION_H
#define TL_TAP_PROJECTION_H

#include "agent/lib/recorder/recorder.h"
#include "agent/lib/spool/plain.h"

/* A path's columns as they are now. */
typedef struct {
    tl_recorder *recorder;
    uint64_t path;
    tl_schema schema;
    const bool *masked;  /* by a user, whatever a tap asks for */
    tl_arena *arena;     /* lasts until the columns or the masks change */
    tl_span form, title; /* as in Schema of tapline.proto */
} tl_shape;

typedef struct {
    size_t width;
    struct tl_projection_column {
        uint32_t source;
        bool masked;
        bool redacted; /* ever since a secret was replaced in it */
        bool as_text;  /* as text, ever since one of its values was a secret */
    } * columns;
    bool any_masked;
    bool chosen;     /* its columns were named, so the form is not theirs */
    bool titled;     /* it may keep the title, as it keeps rows: set this after binding */
    bool plain;      /* all the columns as they are */
    uint64_t schema; /* its key, once the collector has been told of it */
    tl_column *shown;
} tl_projection;

/* Memory for what a projection changes. All zeros is empty. */
typedef struct {
    tl_column_builder stars;
    tl_builder cleaned;
    tl_buffer cell;
} tl_projection_scratch;

/* With no names it has every column, and masks those whose names suggest a secret. */
int tl_projection_bind(tl_projection *self, const tl_shape *shape, char *const *names,
                       size_t name_count, tl_error *error);

/* Writes the projection's Schema unless that was done. A projection that is `derived` is not the
 * path's own. */
int tl_projection_announce(tl_projection *self, const tl_shape *shape, bool derived);

/* Makes that Schema, with a new key, and does not write it. */
int tl_projection_describe(const tl_projection *self, const tl_shape *shape, bool derived,
                           tl_arena *arena, Tapline__Schema *schema);

/* Turns rows of the path into rows of the projection, valid until the next call with this scratch.
 * A secret changes what is said of its column, so the projection is announced after this. */
int tl_projection_show(tl_projection *self, const tl_secrets *secrets, tl_slice *rows,
                       tl_projection_scratch *scratch);

void tl_projection_scratch_free(tl_projection_scratch *self);

#endif
