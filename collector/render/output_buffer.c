#include "collector/render/output_buffer.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "proto/base/file.h"

#define BYTES_MAX (UINT64_C(4) << 30)

enum { PATIENCE_MS = 500, COPIED_AT_ONCE = 64 << 10 };

int tl_write_output(int fd, tl_span bytes, tl_error *error)
{
    int result = tl_write_all(fd, bytes.data, bytes.size);
    if (result < 0)
        tl_error_set_system(error, result, "cannot write the output");
    return result;
}

static int set_aside(tl_output_buffer *self, tl_span bytes, tl_error *error)
{
    self->size += bytes.size;
    if (self->size > BYTES_MAX)
        return tl_fail(error, -EFBIG,
                       "the reader of the output is %d GiB behind; add a LIMIT, or write to a file",
                       (int)(BYTES_MAX >> 30));
    int fd = self->file ? -1 : tl_scratch_open();
    if (fd >= 0 && !(self->file = fdopen(fd, "w+")))
        close(fd);
    if (!self->file || fwrite(bytes.data, 1, bytes.size, self->file) < bytes.size)
        return tl_fail_errno(error, "cannot keep the output in %s for its reader",
                             tl_scratch_folder());
    return 0;
}

/* Also true once the reader has gone, so that the next write says so. */
static bool is_ready(int fd, short events, int patience)
{
    return poll(&(struct pollfd){fd, events}, 1, patience) != 0;
}

/* Leaves in `rest` what the reader did not take in time. A pipe that is ready has room for
 * PIPE_BUF bytes, and perhaps no more. */
static int give_while_taken(int fd, tl_span *rest, tl_error *error)
{
    int result = 0;
    while (result == 0 && rest->size > 0 && is_ready(fd, POLLOUT, PATIENCE_MS)) {
        tl_span piece = tl_span_first(*rest, PIPE_BUF);
        result = tl_write_output(fd, piece, error);
        *rest = tl_span_after(*rest, piece.size);
    }
    return result;
}

int tl_output_buffer_write(tl_output_buffer *self, int fd, tl_buffer *text, tl_error *error)
{
    if (text->failed)
        return tl_fail_memory(error);
    tl_span rest = tl_buffer_span(text);
    tl_buffer_clear(text);
    if (self->file)
        return is_ready(fd, 0, 0) ? tl_fail(error, -EPIPE, "the reader of the output has gone")
                                  : set_aside(self, rest, error);
    if (!self->is_pressed(self->context))
        return tl_write_output(fd, rest, error);
    int result = give_while_taken(fd, &rest, error);
    return result == 0 && rest.size > 0 ? set_aside(self, rest, error) : result;
}

int tl_output_buffer_close(tl_output_buffer *self, int fd, int result, tl_error *error)
{
    if (!self->file)
        return result;
    if (result == 0 && fseek(self->file, 0, SEEK_SET) != 0)
        result = tl_fail_errno(error, "cannot keep the output in %s for its reader",
                               tl_scratch_folder());
    char bytes[COPIED_AT_ONCE];
    while (result == 0 && !feof(self->file)) {
        size_t size = fread(bytes, 1, sizeof bytes, self->file);
        result = ferror(self->file) ? tl_fail_errno(error, "cannot read back the output")
                                    : tl_write_output(fd, (tl_span){bytes, size}, error);
    }
    fclose(self->file);
    self->file = NULL;
    return result;
}
