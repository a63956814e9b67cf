/* screen.h - what the user's terminal can do, and how recorded text is made safe for it. */
#ifndef TL_RENDER_SCREEN_H
#define TL_RENDER_SCREEN_H

#include "proto/base/buffer.h"

/* All zeros is a file or a pipe. */
typedef struct {
    bool terminal;  /* control characters are escaped */
    bool colour;    /* the terminal takes colours, and the user has not set NO_COLOR */
    bool redraws;   /* its cursor can be moved */
    size_t columns; /* 0 if there is no edge */
    size_t lines;
} tl_screen;

typedef enum { TL_PLAIN, TL_BOLD, TL_DIM, TL_RED, TL_GREEN, TL_YELLOW, TL_CYAN } tl_colour;

tl_screen tl_screen_of(int fd);

/* Adds text on one line, and returns its width in columns. Line ends, NUL and bytes that are not
 * UTF-8 are always escaped. Text wider than `most`, unless that is 0, ends in an ellipsis. */
size_t tl_screen_add(const tl_screen *self, tl_buffer *out, tl_colour colour, tl_span text,
                     size_t most);

/* Adds text of any number of lines, each but the first indented. A final line end is left out. */
void tl_screen_add_lines(const tl_screen *self, tl_buffer *out, tl_colour colour, tl_span text,
                         size_t indent);

void tl_screen_pad(tl_buffer *out, size_t spaces);

#endif
