/* paint.h - the terminal, through ncurses. Any text may be given: it is escaped and cut to fit. */
#ifndef TL_CLI_VIEW_PAINT_H
#define TL_CLI_VIEW_PAINT_H

#define NCURSES_NOMACROS
#include <curses.h>

#include "collector/render/screen.h"

/* The page lies between a line of tabs, and the lines for the state and the keys. */
enum { TL_PAGE_TOP = 1 };

static inline size_t tl_page_height(void)
{
    return LINES > 5 ? (size_t)LINES - 3 : 2;
}

int tl_paint_begin(SCREEN **terminal, tl_error *error);
void tl_paint_end(SCREEN *terminal);

attr_t tl_paint_colour(tl_colour colour);

/* The columns that it would take, if it may take `most`. */
int tl_paint_measure(tl_span text, int most);

/* Each returns the column after what it wrote. */
int tl_paint_span(int line, int column, attr_t attributes, tl_span text, int most);
int tl_paint(int line, int column, attr_t attributes, const char *format, ...) TL_PRINTF(4);

/* Fills a line with blanks. */
void tl_paint_band(int line, attr_t attributes);

#endif
