/* text.h - the answer to "why" on one screen. */
#ifndef TL_WHY_TEXT_H
#define TL_WHY_TEXT_H

#include "collector/query/screen.h"
#include "collector/query/why/why.h"

/* Shows as much as fits 40 lines, at the terminal's width or else at 100 columns. */
void tl_why_draw(const tl_why *self, const tl_screen *screen, tl_buffer *out);

#endif
