#include "collector/render/screen.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

tl_screen tl_screen_of(int fd)
{
    if (!isatty(fd))
        return (tl_screen){0};
    const char *kind = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    bool capable = !kind || strcmp(kind, "dumb") != 0;
    return (tl_screen){
        .terminal = true,
        .colour = capable && !(no_colour && *no_colour),
        .redraws = capable,
        .columns = size.ws_col ? size.ws_col : 80,
        .lines = size.ws_row ? size.ws_row : 24,
    };
}

/* One character, or a run of plain ones, as it is shown. */
typedef struct {
    size_t size; /* in the text */
    size_t width;
    char escape[8]; /* empty if it stands for itself */
} glyph;

/* Those that move the cursor, start a command or turn the direction of what follows. */
static bool is_control(int32_t code)
{
    const utf8proc_property_t *property = utf8proc_get_property(code);
    return property->category == UTF8PROC_CATEGORY_CC || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static glyph next_glyph(const tl_screen *self, tl_span text, size_t longest_run)
{
    glyph next = {0};
    while (next.size < text.size && next.size < longest_run && text.data[next.size] >= ' ' &&
           text.data[next.size] <= '~')
        next.width = ++next.size;
    if (next.size > 0)
        return next;

    int32_t code = 0;
    ssize_t size = utf8proc_iterate((const uint8_t *)text.data, (ssize_t)text.size, &code);
    next.size = size > 0 ? (size_t)size : 1;
    if (size <= 0 || code == 0)
        next.width = sprintf(next.escape, "\\x%02X", (uint8_t)text.data[0]);
    else if (code == '\n' || code == '\r' || (code == '\t' && self->terminal))
        next.width = sprintf(next.escape, "\\%c", code == '\n' ? 'n' : code == '\r' ? 'r' : 't');
    else if (self->terminal && is_control(code))
        next.width = sprintf(next.escape, code < 0x80 ? "\\x%02X" : "\\u%04X", (uint16_t)code);
    else
        next.width = utf8proc_charwidth(code);
    return next;
}

static size_t add_glyphs(const tl_screen *self, tl_buffer *out, tl_span text, size_t most)
{
    size_t width = 0, fitting_width = 0, fitting_size = out->size;
    while (text.size > 0) {
        glyph next = next_glyph(self, text, most ? 1 : SIZE_MAX);
        width += next.width;
        if (most && width > most) {
            out->size = fitting_size;
            tl_buffer_add_text(out, "…");
            return fitting_width + 1;
        }
        if (*next.escape)
            tl_buffer_add_text(out, next.escape);
        else
            tl_buffer_add(out, text.data, next.size);
        if (width < most) {
            fitting_width = width;
            fitting_size = out->size;
        }
        text = (tl_span){text.data + next.size, text.size - next.size};
    }
    return width;
}

size_t tl_screen_add(const tl_screen *self, tl_buffer *out, tl_colour colour, tl_span text,
                     size_t most)
{
    static const char *const colours[] = {
        [TL_BOLD] = "\033[1m",   [TL_DIM] = "\033[2m",     [TL_RED] = "\033[31m",
        [TL_GREEN] = "\033[32m", [TL_YELLOW] = "\033[33m", [TL_CYAN] = "\033[36m",
    };
    bool inked = self->colour && colour != TL_PLAIN && text.size > 0;
    if (inked)
        tl_buffer_add_text(out, colours[colour]);
    size_t width = add_glyphs(self, out, text, most);
    if (inked)
        tl_buffer_add_text(out, "\033[0m");
    return width;
}

void tl_screen_add_lines(const tl_screen *self, tl_buffer *out, tl_colour colour, tl_span text,
                         size_t indent)
{
    const char *end = text.data + text.size;
    for (const char *line = text.data; line < end;) {
        const char *feed = memchr(line, '\n', end - line);
        const char *stop = !feed ? end : feed > line && feed[-1] == '\r' ? feed - 1 : feed;
        if (line > text.data) {
            tl_buffer_add_byte(out, '\n');
            tl_screen_pad(out, stop > line ? indent : 0);
        }
        tl_screen_add(self, out, colour, (tl_span){line, stop - line}, 0);
        line = feed ? feed + 1 : end;
    }
}

void tl_screen_pad(tl_buffer *out, size_t spaces)
{
    char *room = tl_buffer_extend(out, spaces);
    if (room)
        memset(room, ' ', spaces);
}
