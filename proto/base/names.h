/* names.h - comparing the names that people type, and suggesting the one that they meant. */
#ifndef TL_BASE_NAMES_H
#define TL_BASE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "proto/base/buffer.h"

/* A column that holds a whole record of a file, and so the values of any column that is masked. */
#define TL_RECORD_COLUMN "Flat File Source Error Output Column"

/* These ignore Unicode case and spaces round the outside. */
bool tl_name_equal(const char *left, const char *right);
bool tl_name_contains(const char *name, const char *part);
bool tl_name_spans_equal(tl_span left, tl_span right);
uint64_t tl_name_hash(tl_span name);

/* Takes one letter off the front, and returns it in small case. A byte that is not UTF-8 is
 * negative, and equals only itself. */
int32_t tl_name_take_folded(tl_span *text);

/* Takes `start` off the front of `text`, if that is how it starts in any case. */
bool tl_name_take_start(tl_span *text, tl_span start);

/* Whether it is one of `words`, which have spaces between them, by strncmp or strncasecmp. */
bool tl_word_is_among(tl_span word, const char *words,
                      int (*compare)(const char *, const char *, size_t));

/* The index of one of `count` words, where NULL is a gap. Otherwise -EINVAL, and a message that
 * lists what `taker` takes. */
int tl_name_choose(const char *taker, const char *text, const char *const *words, size_t count,
                   tl_error *error);

/* Set `wanted`, offer every valid name, then fail. The offered names must outlive it. */
typedef struct {
    const char *wanted;
    const char *best;
    size_t distance;
} tl_nearest;

void tl_nearest_offer(tl_nearest *self, const char *candidate);

/* Writes "there is no <what> '<wanted>'; the nearest is '<best>'". */
void tl_nearest_explain(const tl_nearest *self, const char *what, tl_error *error);

static inline int tl_nearest_fail(const tl_nearest *self, const char *what, tl_error *error)
{
    tl_nearest_explain(self, what, error);
    return -ENOENT;
}

#endif
