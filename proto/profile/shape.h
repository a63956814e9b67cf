/* shape.h - what a text looks like, with nothing of what it says. */
#ifndef TL_PROFILE_SHAPE_H
#define TL_PROFILE_SHAPE_H

#include "proto/base/span.h"
#include "proto/profile/profile.h"

typedef struct {
    char symbols[TL_SHAPE_SIZE]; /* as in tapline.proto, filled up with NULs */
    uint32_t characters;
    uint32_t traits; /* a bit for each */
} tl_shape;

/* The text must not be empty. */
tl_shape tl_shape_of(tl_span text);

/* Whether a text is one of the words that stand for a missing value, such as `n/a`. */
bool tl_is_placeholder(tl_span text);

#endif
