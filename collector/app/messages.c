#include "collector/app/messages.h"

#include <unistd.h>

#include "collector/render/screen.h"
#include "proto/base/escape.h"
#include "proto/base/file.h"

static _Thread_local tl_buffer *kept_lines;

void tl_say_into(tl_buffer *lines)
{
    kept_lines = lines;
}

void tl_say(const char *format, ...)
{
    tl_buffer text = {0}, shown = {0};
    tl_buffer_add_text(&text, "tapline: ");
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(kept_lines ?: &text, format, arguments);
    va_end(arguments);
    if (kept_lines) {
        tl_buffer_add_byte(kept_lines, '\n');
        tl_buffer_free(&text);
        return;
    }

    /* One write, so that the line stays whole among those of a job's other processes. */
    tl_screen screen = tl_screen_of(STDERR_FILENO);
    tl_screen_add_lines(&screen, &shown, TL_PLAIN, tl_buffer_span(&text), 0);
    tl_buffer_add_byte(&shown, '\n');
    tl_span line = text.failed || shown.failed ? tl_span_of("tapline: out of memory\n")
                                               : tl_buffer_span(&shown);
    (void)tl_write_all(STDERR_FILENO, line.data, line.size);
    tl_buffer_free(&text);
    tl_buffer_free(&shown);
}

void tl_say_lines(const char *lines)
{
    while (*lines) {
        int size = (int)strcspn(lines, "\n");
        tl_say("%.*s", size, lines);
        lines += size + (lines[size] != '\0');
    }
}

const char *tl_quoted(const char *word, tl_arena *arena)
{
    tl_buffer text = {0};
    tl_shell_quote(word, &text);
    const char *quoted = tl_arena_text(arena, tl_buffer_text(&text));
    tl_buffer_free(&text);
    return quoted ?: "";
}

int tl_exit_status(int result, const tl_error *error)
{
    /* Where SIGPIPE is ignored, this is how a command learns that its reader has had enough. */
    if (result >= 0 || result == -EPIPE)
        return TL_EXIT_DONE;
    tl_say("%s", error->text);
    return TL_EXIT_TROUBLE;
}
