/* trace_text.h - a trace for people to read. */
#ifndef TL_RENDER_TRACE_TEXT_H
#define TL_RENDER_TRACE_TEXT_H

#include "collector/answers/trace/trace.h"
#include "collector/render/page.h"

void tl_trace_draw(const tl_trace *self, tl_page page);

#endif
