/* redraw.h - what a terminal shows of a line that is drawn again and again, as a progress bar is.
 */
#ifndef TL_EXEC_OUTPUT_REDRAW_H
#define TL_EXEC_OUTPUT_REDRAW_H

#include "proto/base/buffer.h"

/* Adds what is left when the text after each CR has been drawn over the text before it. */
void tl_draw_over(tl_span line, tl_buffer *out);

#endif
