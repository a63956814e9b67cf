#include "agent/wrap/exec/output/lines.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "agent/lib/api/task.h"
#include "proto/base/escape.h"
#include "proto/wire/kept_lines.h"

enum {
    HEAD_BYTES = 96 << 20,
    TAIL_LINES = 1000,
    TAIL_BYTES = 2 * TL_TEXT_MAX,
    LINE_KEPT = TL_TEXT_MAX - 64,
    END_KEPT = 64 << 10, /* of a longer line, whose start gets the rest */
    /* Room for the whole of a secret that lies across a cut, escaped. */
    SECRET_ROOM = 512 << 10,
    START_HELD = LINE_KEPT + SECRET_ROOM,
    END_HELD = END_KEPT + SECRET_ROOM,
};

static bool has_odd_controls(tl_span line, size_t count)
{
    for (size_t i = 0; count && i < line.size; i++) {
        unsigned char byte = line.data[i];
        count -= byte < ' ' && (byte < '\a' || byte > '\r') && byte != '\033';
    }
    return count == 0;
}

/* The more binary data there has been, the longer the stretch of it that may look like a line. */
static size_t shortest_return_to_text(const tl_lines *self)
{
    return (size_t)(63 - __builtin_clzll(self->binary_bytes | 1)) * 3 / 4;
}

/* A stray byte does not make text binary. */
static bool is_binary(const tl_lines *self, tl_span line)
{
    if (self->in_binary)
        return line.size < shortest_return_to_text(self) || has_odd_controls(line, 1) ||
               !tl_utf8_is_valid(line);
    return (memchr(line.data, 0, line.size) || !tl_utf8_is_valid(line)) &&
           has_odd_controls(line, 2 + line.size / 64);
}

/* ---- Lines that are drawn again and again, as a progress bar is ---- */

/* The size of the control sequence that the text starts with, such as a colour's, or 0. */
static size_t sequence_size(tl_span text)
{
    if (text.size < 2 || text.data[0] != '\033' || text.data[1] != '[')
        return 0;
    size_t size = 2;
    while (size < text.size && text.data[size] >= ' ' && text.data[size] < '@')
        size++;
    return size + (size < text.size);
}

/* Adds what lies beyond the first `*covered` characters of one drawing, and raises that number to
 * its width. Returns whether the drawing erases the rest of the line. */
static bool add_uncovered(tl_span drawing, size_t *covered, tl_buffer *out)
{
    bool erases = false;
    size_t width = 0, hidden = *covered;
    while (drawing.size) {
        size_t size = sequence_size(drawing);
        bool erasure = size && drawing.data[size - 1] == 'K';
        bool shows = width >= hidden && !erasure;
        erases |= erasure;
        if (size == 0) {
            width++;
            for (size = 1; size < drawing.size && tl_utf8_continues(drawing.data[size]);)
                size++;
        }
        if (shows)
            tl_buffer_add(out, drawing.data, size);
        drawing = tl_span_after(drawing, size);
    }
    *covered = width > hidden ? width : hidden;
    return erases;
}

/* Adds what is left when the text after each CR has been drawn over the text before it. It
 * goes from the last drawing to the first, so that each byte is looked at once. */
static void draw_over(tl_span line, tl_buffer *out)
{
    size_t covered = 0, start = out->size;
    for (;;) {
        const char *before = memrchr(line.data, '\r', line.size);
        size_t size = before ? (size_t)(before - line.data) : 0;
        if (add_uncovered(tl_span_after(line, before ? size + 1 : 0), &covered, out) || !before)
            break;
        line.size = size;
    }
    /* Spaces are how a program wipes out a longer drawing. */
    while (out->size > start && out->data[out->size - 1] == ' ')
        out->size--;
}

/* ---- Keeping lines ---- */

static void record(const tl_lines *self, tl_span line)
{
    tapline_fire(self->task, &(tapline_event){self->type, line.size ? line.data : "", line.size});
}

/* The last whole lines of the tail that are within its limits. */
static tl_span trimmed_tail(const tl_lines *self, uint64_t *count)
{
    tl_span tail = tl_buffer_span(&self->tail);
    size_t start = tail.size;
    for (*count = 0; start > 0 && *count < TAIL_LINES; ++*count) {
        const char *before = memrchr(tail.data, '\n', start - 1);
        size_t next = before ? (size_t)(before + 1 - tail.data) : 0;
        if (tail.size - next > TAIL_BYTES)
            break;
        start = next;
    }
    return tl_span_after(tail, start);
}

/* As in `/dev/stdin:701: INSERT failed`. Line 1 is only a header that was not skipped. */
static bool names_input_line(tl_span line)
{
    const char *gap = line.size ? memchr(line.data, ' ', tl_span_first(line, NAME_MAX).size) : NULL;
    if (!gap || gap == line.data || gap[-1] != ':')
        return false;
    char place[NAME_MAX + 1];
    *(char *)mempcpy(place, line.data, (size_t)(gap - line.data)) = '\0';
    return (strstr(place, "stdin") || strstr(place, "<pipe>") || strstr(place, "sv:")) &&
           fnmatch("@(?(/dev/)stdin|<stdin>|<pipe>|*.[ct]sv):@([2-9]|[1-9]+([0-9])):", place,
                   FNM_EXTMATCH) == 0;
}

/* `sqlite3 .import` reports a bad line, carries on, and exits with 0. Probes keep their rows then
 * as they do for a failure. */
static void notice_bad_line(tl_lines *self, tl_span line)
{
    tl_control_note_failure(self->task->recorder->control);
    if (!self->has_bad_line)
        tapline_warning(self->task, TL_BAD_LINE_WARNING "%.*s", (int)line.size, line.data);
    self->has_bad_line = true;
}

static void keep(tl_lines *self, tl_span line)
{
    if (self->kept < self->most && self->kept_bytes < HEAD_BYTES) {
        self->kept++;
        self->kept_bytes += line.size;
        record(self, line);
        if (names_input_line(line))
            notice_bad_line(self, line);
        return;
    }
    if (self->past_cap++ == 0)
        tapline_warning(self->task,
                        "%s has reached its cap of %" PRIu64 " lines; of the rest, only the end "
                        "will be recorded",
                        tl_lines_name(self), self->kept);
    uint64_t count;
    if (self->tail.size > 2 * TAIL_BYTES)
        tl_buffer_drop(&self->tail, self->tail.size - trimmed_tail(self, &count).size);
    char *room = tl_buffer_extend(&self->tail, line.size + 1);
    if (room)
        *(char *)mempcpy(room, line.data, line.size) = '\n';
}

/* Adds the first `size` bytes of a text that is about to be cut or drawn over, which could leave
 * half of a secret. */
static void hide(const tl_lines *self, tl_span text, size_t size, tl_buffer *out)
{
    TL_HOLD_LOCK(self->task->recorder);
    tl_secrets_hide_start(&self->task->recorder->secrets, text, size, out);
}

/* The last `size` bytes or so, with no half of a secret or of a character. */
static void hide_end(const tl_lines *self, tl_span text, size_t size, tl_buffer *out)
{
    tl_buffer all = {0};
    hide(self, text, text.size - size, &all);
    size_t start = all.size;
    tl_buffer_clear(&all);
    hide(self, text, text.size, &all);
    while (start < all.size && tl_utf8_continues(all.data[start]))
        start++;
    if (start < all.size)
        tl_buffer_add(out, all.data + start, all.size - start);
    tl_buffer_free(&all);
}

static void keep_ends(tl_lines *self, tl_span held, uint64_t size)
{
    tl_buffer text = {0}, end = {0};
    hide_end(self, tl_span_after(held, held.size - END_HELD), END_KEPT, &end);
    /* A terminal shows nothing of how a progress bar began, unless that was wider. */
    const char *redrawn = memchr(tl_buffer_span(&end).data, '\r', end.size);
    if (redrawn) {
        draw_over(tl_span_after(tl_buffer_span(&end), (size_t)(redrawn - end.data)), &text);
    } else {
        hide(self, held, tl_utf8_first(held, LINE_KEPT - END_KEPT).size, &text);
        tl_buffer_printf(&text, " [cut from %" PRIu64 " bytes] ", size);
        tl_buffer_add(&text, end.data, end.size);
    }
    keep(self, tl_buffer_span(&text));
    tl_buffer_free(&text);
    tl_buffer_free(&end);
}

static void keep_redrawn(tl_lines *self, tl_span line)
{
    tl_buffer hidden = {0}, shown = {0};
    hide(self, line, line.size, &hidden);
    draw_over(tl_buffer_span(&hidden), &shown);
    keep(self, tl_buffer_span(&shown));
    tl_buffer_free(&hidden);
    tl_buffer_free(&shown);
}

bool tl_lines_is_probed(const tl_lines *self, tl_span line)
{
    int fd = self->type == TAPLINE_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
    if (!self->probed || !self->probed->heard)
        return false;
    return (self->may_be_data && self->probed->masked) || tl_probed_has(self->probed, fd, line);
}

/* `size` is the line's whole size, and `ending` that of its LF. */
static void take_line(tl_lines *self, tl_span held, uint64_t size, size_t ending)
{
    self->in_binary = is_binary(self, held);
    tl_span text = held;
    while (text.size && text.data[text.size - 1] == '\r')
        text.size--;
    if (self->in_binary)
        self->binary_bytes += size + ending;
    else if (self->masked || tl_lines_is_probed(self, held))
        self->rows++;
    else if (text.size > LINE_KEPT)
        keep_ends(self, text, size);
    else if (memchr(text.data, '\r', text.size))
        keep_redrawn(self, text);
    else
        keep(self, text);
}

static void hold(tl_lines *self, tl_span part)
{
    tl_buffer *line = &self->line;
    self->line_size += part.size;
    tl_buffer_add(line, part.data, part.size);
    if (line->size < START_HELD + 4 * END_HELD)
        return;
    memcpy(line->data + START_HELD, line->data + line->size - END_HELD, END_HELD);
    line->size = START_HELD + END_HELD;
}

static void take_held_line(tl_lines *self, size_t ending)
{
    tl_span held = self->line.failed ? tl_span_of("[out of memory]") : tl_buffer_span(&self->line);
    take_line(self, held, self->line_size, ending);
    tl_buffer_clear(&self->line);
    self->line_size = 0;
}

void tl_lines_add(tl_lines *self, tl_span bytes)
{
    self->bytes += bytes.size;
    for (const char *end; (end = memchr(bytes.data, '\n', bytes.size));) {
        tl_span part = {bytes.data, (size_t)(end - bytes.data)};
        bytes = tl_span_after(bytes, part.size + 1);
        if (self->line_size == 0) {
            take_line(self, part, part.size, 1);
        } else {
            hold(self, part);
            take_held_line(self, 1);
        }
    }
    hold(self, bytes);
}

static void record_tail(const tl_lines *self)
{
    uint64_t count;
    tl_span tail = trimmed_tail(self, &count);
    if (self->past_cap > count)
        tapline_warning(self->task, "%" PRIu64 " lines of %s are left out here",
                        self->past_cap - count, tl_lines_name(self));
    while (tail.size)
        record(self, tl_take_line(&tail, '\n'));
}

void tl_lines_finish(tl_lines *self)
{
    if (self->line_size)
        take_held_line(self, 0);
    record_tail(self);

    uint64_t lines = self->kept + self->past_cap + self->rows;
    tl_buffer summary = {0};
    tl_buffer_printf(&summary, "%" PRIu64 " line%s, %" PRIu64 " bytes", lines,
                     lines == 1 ? "" : "s", self->bytes);
    if (self->rows)
        tl_buffer_printf(&summary, "; %" PRIu64 " were only counted, since they may be rows",
                         self->rows);
    if (self->binary_bytes)
        tl_buffer_printf(&summary, "; %" PRIu64 " bytes of binary data were only counted",
                         self->binary_bytes);
    if (self->bytes)
        tapline_detail(self->task, tl_lines_name(self), tl_buffer_text(&summary));
    tl_buffer_free(&summary);
    tl_buffer_free(&self->line);
    tl_buffer_free(&self->tail);
}
