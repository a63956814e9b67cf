#include "agent/wrap/probe/probed.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/secrets/wrapper.h"
#include "proto/base/hash.h"

/* What follows the letter of a note. */
enum {
    HASHES = 'h', /* then hashes in hexadecimal, each with a space before it */
    MASKED = 'm', /* then a mark */
    MANY = 'n',   /* then a mark, and the id of the stream */
    NO_MARK = '-',
};

enum {
    LINES_MAX = 50000,    /* that one probe sends hashes of */
    HASHES_MAX = 3 << 16, /* that `exec` keeps, of all the probes */
    HASHED_SIZE = sizeof((tl_probed_sender){0}).line,
    NOTE_MAX = PIPE_BUF - 64, /* so that the notes of two probes cannot mix */
};

tl_stream_id tl_identify_stream(int fd)
{
    struct stat about = {0};
    fstat(fd, &about);
    tl_stream_id id;
    snprintf(id.text, sizeof id.text, "[%llx:%llx]", (unsigned long long)about.st_dev,
             (unsigned long long)about.st_ino);
    return id;
}

bool tl_stream_is_recorded(int fd)
{
    return strstr(getenv(TL_RECORDED_VARIABLE) ?: "", tl_identify_stream(fd).text);
}

/* Never 0, which ends the hashes of a note. */
static uint64_t hash_line(tl_span line)
{
    return tl_hash(line.data, tl_span_first(line, HASHED_SIZE).size) ?: 1;
}

/* ---- The probe's side ---- */

/* To every `exec` that records a stream, since one that heard it second hand could hear too late.
 */
static void send_note(const char *text)
{
    char address[80], previous[sizeof address] = "";
    int size;
    for (const char *list = getenv(TL_RECORDED_VARIABLE) ?: "";
         sscanf(list, " [%*[^]]]%79s%n", address, &size) == 1; list += size) {
        if (strcmp(address, previous) != 0)
            tl_tell_wrapper(address, TL_PROBED_NOTE, tl_span_of(text));
        memcpy(previous, address, sizeof address);
    }
}

static void add_hash(tl_buffer *note, tl_span line)
{
    if (line.size == 0)
        return;
    if (note->size == 0)
        tl_buffer_add_byte(note, HASHES);
    tl_buffer_printf(note, " %" PRIx64, hash_line(line));
    if (note->size < NOTE_MAX)
        return;
    send_note(tl_buffer_text(note));
    tl_buffer_clear(note);
}

/* A line that comes in parts may be read whole, or with another writer's line in between. */
static void send_hashes(tl_probed_sender *self, tl_span bytes)
{
    tl_buffer note = {0};
    while (bytes.size && self->lines < LINES_MAX) {
        const char *end = memchr(bytes.data, '\n', bytes.size);
        tl_span part = {bytes.data, end ? (size_t)(end - bytes.data) : bytes.size};
        bytes = tl_span_after(bytes, part.size + (end != NULL));
        if (self->line_size)
            add_hash(&note, part);
        part = tl_span_first(part, HASHED_SIZE - self->line_size);
        memcpy(self->line + self->line_size, part.data, part.size);
        self->line_size += part.size;
        add_hash(&note, (tl_span){self->line, self->line_size});
        self->line_size = end ? 0 : self->line_size;
        self->lines++;
    }
    if (note.size)
        send_note(tl_buffer_text(&note));
    tl_buffer_free(&note);
}

static char mark_of(const tl_records *records)
{
    if (records->format.input == TL_INPUT_JSONL)
        return '{';
    if (records->format.input == TL_INPUT_DUMP && records->buffer.table.width > 1)
        return '\t';
    bool has_separators = records->format.input == TL_INPUT_CSV && records->buffer.table.width > 1;
    return has_separators ? records->format.separator : (char)NO_MARK;
}

void tl_probed_announce(tl_probed_sender *self, const tl_records *records, tl_span bytes)
{
    if (!self->begun)
        self->is_recorded = tl_stream_is_recorded(STDOUT_FILENO);
    self->begun = true;
    char mark = mark_of(records);
    if ((!self->told_masked || mark != self->told_mark) &&
        (records->buffer.secret || tl_probing_masks(records->buffer.path))) {
        send_note((char[]){MASKED, mark, 0});
        self->told_masked = true;
        self->told_mark = mark;
    }
    if (!self->is_recorded || self->told_many)
        return;
    send_hashes(self, bytes);
    if (self->lines < LINES_MAX)
        return;
    char note[sizeof(tl_stream_id) + 2];
    snprintf(note, sizeof note, "%c%c%s", MANY, mark, tl_identify_stream(STDOUT_FILENO).text);
    send_note(note);
    self->told_many = true;
}

/* ---- The side of `exec` ---- */

static void add_hashes(tl_probed *self, const char *text)
{
    bool full = self->hashes.count > HASHES_MAX;
    uint64_t hash;
    for (char *next; !full && (hash = strtoull(text, &next, 16)); text = next)
        full = tl_hash_table_add(&self->hashes, (tl_span){(char *)&hash, sizeof hash}) == TL_NO_KEY;
    self->streams[0].all |= full;
}

static void add_mark(tl_probed_stream *stream, char mark)
{
    size_t count = strlen(stream->marks);
    if (strchr(stream->marks, mark))
        return;
    if (mark == NO_MARK || count == sizeof stream->marks - 1)
        stream->all = true;
    else
        stream->marks[count] = mark;
}

void tl_probed_observe(tl_probed *self, const char *note)
{
    if (!note[0] || !note[1])
        return;
    self->heard = true;
    if (note[0] == HASHES)
        add_hashes(self, note + 1);
    self->masked |= note[0] == MASKED;
    if (note[0] == MASKED && note[1] != NO_MARK)
        add_mark(&self->streams[0], note[1]);
    for (size_t i = 0; note[0] == MANY && i < TL_COUNT(self->streams); i++)
        if (strcmp(note + 2, self->streams[i].id.text) == 0)
            add_mark(&self->streams[i], note[1]);
}

bool tl_probed_has(const tl_probed *self, int fd, tl_span line)
{
    const tl_probed_stream *stream = &self->streams[fd - STDOUT_FILENO];
    for (const char *mark = stream->marks; *mark; mark++)
        if (tl_looks_like_row(line, *mark))
            return true;
    uint64_t hash = hash_line(line);
    return stream->all ||
           tl_hash_table_find(&self->hashes, (tl_span){(char *)&hash, sizeof hash}) != TL_NO_KEY;
}
