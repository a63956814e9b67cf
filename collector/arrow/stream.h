/* stream.h - a dataset through Arrow's C stream interface. */
#ifndef TL_ARROW_STREAM_H
#define TL_ARROW_STREAM_H

#include "collector/arrow/dataset.h"
#include "proto/rows/arrow_abi.h"

/* Starts a stream from the first row. Its batches may outlive it. Returns 0 or -ENOMEM. */
int tl_arrow_stream_open(tl_dataset *dataset, bool views, struct ArrowArrayStream *out);

#endif
