/* backlog.h - batches that wait their turn: the first few in memory, and the rest in a nameless
 * file. All are added before any is taken. All zeros is an empty one. */
#ifndef TL_RUNTIME_ENGINE_BACKLOG_H
#define TL_RUNTIME_ENGINE_BACKLOG_H

#include <stdio.h>

#include "proto/rows/builder.h"

typedef struct {
    tl_buffer held; /* the batches in memory; after those, the one that was last read */
    size_t taken;   /* of those bytes */
    FILE *file;
    bool reading;
    tl_buffer records;
    tl_builder rows;
} tl_backlog;

int tl_backlog_add(tl_backlog *self, const tl_batch *batch, tl_error *error);

/* Gives the next batch, valid until the next call; one of no rows means the end. */
int tl_backlog_next(tl_backlog *self, tl_schema columns, tl_batch *batch, tl_error *error);

void tl_backlog_free(tl_backlog *self);

#endif
