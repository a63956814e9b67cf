#include "agent/runtime/components/destinations/text_sink.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/characters.h"
#include "proto/csv/syntax.h"

enum { COPY_SIZE = 1 << 20, ENCODED_SIZE_MAX = 4 /* for a byte of UTF-8 */ };

static int encode(tl_text_sink *self, tl_span *text, tl_error *error)
{
    size_t room = ENCODED_SIZE_MAX * text->size + 64;
    char *to = tl_buffer_room(&self->encoded, room), *from = (char *)text->data;
    if (!to)
        return tl_fail_memory(error);
    if (iconv(self->converter, &from, &text->size, &to, &room) == (size_t)-1) {
        tl_span rest = {from, text->size};
        return tl_fail(error, -EINVAL, "cannot write %s: %s has no '%.*s'; set 'encoding' to UTF-8",
                       self->path, self->encoding, (int)tl_characters_first(rest, 1).size, from);
    }
    *text = (tl_span){self->encoded.data, (size_t)(to - self->encoded.data)};
    return 0;
}

static int write_chunk(tl_text_sink *self, const tl_buffer *chunk, tl_error *error)
{
    tl_span text = tl_buffer_span(chunk);
    int result = chunk->failed ? tl_fail_memory(error) : 0;
    if (result < 0 || (self->converter && (result = encode(self, &text, error)) < 0))
        return result;
    if (!self->staged)
        return tl_output_write(&self->output, text.data, text.size, error);
    if ((result = tl_write_all(self->stage, text.data, text.size)) < 0)
        tl_error_set_system(error, result, "cannot keep rows in %s", tl_scratch_folder());
    return result;
}

static void *write_chunks(void *state)
{
    tl_text_sink *self = state;
    size_t slot;
    while (self->result == 0 && tl_handoff_await_full(&self->handoff, &slot)) {
        self->result = write_chunk(self, &self->chunks[slot], &self->error);
        tl_handoff_emptied(&self->handoff);
    }
    tl_handoff_close(&self->handoff);
    return NULL;
}

static int prepare_to_append(tl_text_sink *self, tl_error *error)
{
    int fd = open(self->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : tl_fail_errno(error, "cannot append to %s", self->path);
    char tail[ENCODED_SIZE_MAX]; /* in UTF-16 and UTF-32 a line break has zeros with it */
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t last = pread(fd, tail, sizeof tail, MAX(size - (off_t)sizeof tail, 0)) - 1;
    while (last > 0 && !tail[last])
        last--;
    self->continues = last >= 0;
    self->line_is_open = self->continues && !tl_csv_is_break(tail[last]);
    close(fd);
    if (!self->continues)
        return 0;
    /* To UTF-32 and the like, iconv begins with a byte order mark, and the file has had its own. */
    if (self->converter)
        (void)encode(self, &(tl_span){"\n", 1}, NULL);
    self->staged = (self->stage = tl_scratch_open()) >= 0;
    return self->staged ? 0 : tl_fail_errno(error, "cannot keep rows in %s", tl_scratch_folder());
}

int tl_text_sink_open(tl_text_sink *self, tl_error *error)
{
    if (self->encoding) {
        iconv_t converter = iconv_open(self->encoding, "UTF-8");
        if ((intptr_t)converter == -1)
            return tl_fail(error, -EINVAL, "there is no encoding '%s'; `iconv -l` lists them",
                           self->encoding);
        self->converter = converter;
    }
    int result = tl_output_open(&self->output, self->path, 0666, error);
    return result == 0 && self->append && !self->output.direct ? prepare_to_append(self, error)
                                                               : result;
}

int tl_text_sink_take(tl_text_sink *self, tl_buffer **chunk, tl_error *error)
{
    size_t slot;
    int result =
        self->handoff.started ? 0 : tl_handoff_start(&self->handoff, write_chunks, self, error);
    if (result < 0)
        return result;
    if (!tl_handoff_await_empty(&self->handoff, &slot)) {
        result = tl_text_sink_finish(self, error); /* only a failure ends the thread early */
        return result < 0 ? result : tl_fail(error, -EPIPE, "%s is closed", self->path);
    }
    *chunk = &self->chunks[slot];
    tl_buffer_clear(*chunk);
    return 0;
}

void tl_text_sink_send(tl_text_sink *self)
{
    tl_handoff_filled(&self->handoff);
}

int tl_text_sink_finish(tl_text_sink *self, tl_error *error)
{
    tl_handoff_join(&self->handoff);
    return self->result < 0 ? tl_fail(error, self->result, "%s", self->error.text) : 0;
}

static int copy_stage(tl_text_sink *self, int fd)
{
    char *room = tl_buffer_room(&self->encoded, COPY_SIZE);
    int result = room ? 0 : -ENOMEM;
    ssize_t size = 1;
    for (off_t done = 0; result == 0 && size > 0; done += size) {
        size = pread(self->stage, room, COPY_SIZE, done);
        result = size < 0 ? tl_errno() : tl_write_all(fd, room, (size_t)size);
    }
    return result;
}

int tl_text_sink_keep(tl_text_sink *self, tl_error *error)
{
    if (!self->staged)
        return tl_output_keep(&self->output, error);
    int fd = open(self->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return tl_fail_errno(error, "cannot append to %s", self->path);
    off_t before = lseek(fd, 0, SEEK_END);
    int result = copy_stage(self, fd);
    if (result < 0)
        tl_error_set_system(error, result, "cannot append to %s%s", self->path,
                            ftruncate(fd, before) < 0 ? ", which now has some of the rows" : "");
    close(fd);
    return result;
}

void tl_text_sink_close(tl_text_sink *self)
{
    tl_handoff_join(&self->handoff);
    tl_output_close(&self->output);
    if (self->staged)
        close(self->stage);
    if (self->converter)
        iconv_close(self->converter);
    tl_buffer_free(&self->encoded);
    for (size_t i = 0; i < TL_HANDOFF_SLOTS; i++)
        tl_buffer_free(&self->chunks[i]);
}
