#include "collector/cli/view/paint.h"

#include <locale.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 50 };

static const tl_screen plain = {.terminal = true};
static bool coloured;

int tl_paint_begin(SCREEN **terminal, tl_error *error)
{
    static const short colours[] = {[TL_RED] = COLOR_RED,
                                    [TL_GREEN] = COLOR_GREEN,
                                    [TL_YELLOW] = COLOR_YELLOW,
                                    [TL_CYAN] = COLOR_CYAN};
    setlocale(LC_CTYPE, "C.UTF-8"); /* as all of Tapline's output is */
    if (!(*terminal = newterm(NULL, stdout, stdin)))
        return tl_fail(error, -ENOTTY,
                       "the terminal type '%s' is not known here; set TERM, or use --format csv",
                       getenv("TERM") ?: "");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    coloured = tl_screen_of(STDOUT_FILENO).colour && has_colors() && start_color() == OK &&
               use_default_colors() == OK;
    for (short colour = TL_RED; coloured && colour <= TL_CYAN; colour++)
        init_pair(colour, colours[colour], -1);
    return 0;
}

void tl_paint_end(SCREEN *terminal)
{
    endwin();
    delscreen(terminal);
}

attr_t tl_paint_colour(tl_colour colour)
{
    if (colour < TL_RED)
        return colour == TL_BOLD ? A_BOLD : colour == TL_DIM ? A_DIM : A_NORMAL;
    return coloured ? (attr_t)COLOR_PAIR((int)colour) : A_NORMAL;
}

int tl_paint_measure(tl_span text, int most)
{
    tl_buffer safe = {0};
    size_t width = tl_screen_add(&plain, &safe, TL_PLAIN, text, (size_t)MAX(most, 1));
    tl_buffer_free(&safe);
    return (int)width;
}

int tl_paint_span(int line, int column, attr_t attributes, tl_span text, int most)
{
    most = MIN(most, COLS - column);
    if (most <= 0 || move(line, column) == ERR)
        return column;
    tl_buffer safe = {0};
    size_t width = tl_screen_add(&plain, &safe, TL_PLAIN, text, (size_t)most);
    attrset((int)attributes);
    addstr(tl_buffer_text(&safe));
    tl_buffer_free(&safe);
    return column + (int)width;
}

int tl_paint(int line, int column, attr_t attributes, const char *format, ...)
{
    tl_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    column = tl_paint_span(line, column, attributes, tl_buffer_span(&text), COLS);
    tl_buffer_free(&text);
    return column;
}

void tl_paint_band(int line, attr_t attributes)
{
    attrset(A_NORMAL);
    mvhline(line, 0, ' ' | attributes, COLS);
}
