/* text_sink.h - UTF-8 on its way into a file of any encoding. While the flow's thread fills one
 * chunk, a second thread encodes and writes the ones before it. */
#ifndef TL_RUNTIME_COMPONENTS_DESTINATIONS_TEXT_SINK_H
#define TL_RUNTIME_COMPONENTS_DESTINATIONS_TEXT_SINK_H

#include <iconv.h>

#include "agent/runtime/components/common/handoff.h"
#include "proto/base/file.h"

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    const char *path;
    const char *encoding; /* NULL for UTF-8 */
    bool append;

    bool continues;    /* it appends to a file that is not empty */
    bool line_is_open; /* and that does not end with a line break */

    tl_output output;
    bool staged; /* what is to be appended waits in `stage` */
    int stage;
    iconv_t converter;
    tl_handoff handoff;
    tl_buffer chunks[TL_HANDOFF_SLOTS], encoded;

    /* The writing thread's, until it closes the handoff. */
    int result;
    tl_error error;
} tl_text_sink;

/* Nothing that others can see changes until it is kept, unless the path is a pipe or a device. */
int tl_text_sink_open(tl_text_sink *self, tl_error *error);

/* Gives an empty chunk to fill and then to send. The first call starts the second thread. */
int tl_text_sink_take(tl_text_sink *self, tl_buffer **chunk, tl_error *error);
void tl_text_sink_send(tl_text_sink *self);

/* Waits until all is written. */
int tl_text_sink_finish(tl_text_sink *self, tl_error *error);

int tl_text_sink_keep(tl_text_sink *self, tl_error *error);
void tl_text_sink_close(tl_text_sink *self);

#endif
