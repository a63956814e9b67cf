/* sorter.h - batches in, and the same rows out in order: stable, and within a budget of memory.
 *
 * Rows that do not fit are sorted a memoryful at a time, written to disk and merged. */
#ifndef TL_RUNTIME_COMPONENTS_SORT_SORTER_H
#define TL_RUNTIME_COMPONENTS_SORT_SORTER_H

#include "agent/runtime/engine/record.h"

typedef struct tl_sorter tl_sorter;

/* What `order` points to must outlive the sorter. Memory is taken only as rows arrive. */
int tl_sorter_new(const tl_sort_order *order, size_t budget, tl_sorter **sorter, tl_error *error);

int tl_sorter_add(tl_sorter *self, const tl_batch *batch, tl_error *error);

/* Gives the next rows, valid until the next call; none means the end. No more can be added. */
int tl_sorter_next(tl_sorter *self, tl_batch *batch, tl_error *error);

void tl_sorter_free(tl_sorter *self);

#endif
