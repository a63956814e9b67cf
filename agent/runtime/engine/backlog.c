/* A batch is a header, then its rows as the sort's records with no key. */
#include "agent/runtime/engine/backlog.h"

#include <unistd.h>

#include "agent/runtime/engine/record.h"
#include "proto/base/file.h"

enum { MEMORY_MAX = 4 << 20 };

typedef struct {
    size_t rows, size;
} header;

static int fail_file(tl_error *error)
{
    return tl_fail_errno(error, "cannot keep waiting rows in %s; set TMPDIR to another folder",
                         tl_scratch_folder());
}

static int open_file(tl_backlog *self, tl_error *error)
{
    int fd = tl_scratch_open();
    if (fd >= 0 && (self->file = fdopen(fd, "w+")))
        return 0;
    int result = fail_file(error);
    if (fd >= 0)
        close(fd);
    return result;
}

int tl_backlog_add(tl_backlog *self, const tl_batch *batch, tl_error *error)
{
    static const tl_sort_order unordered;
    size_t bound = tl_records_bound(&unordered, batch, 0, batch->rows);
    uint8_t *start = (uint8_t *)tl_buffer_room(&self->held, sizeof(header) + bound);
    if (!start)
        return tl_fail_memory(error);
    uint8_t *end = tl_records_pack(&unordered, batch, 0, batch->rows, start + sizeof(header));
    size_t size = (size_t)(end - start);
    memcpy(start, &(header){batch->rows, size - sizeof(header)}, sizeof(header));
    if (!self->file && self->held.size + size <= MEMORY_MAX) {
        self->held.size += size;
        return 0;
    }
    int result = self->file ? 0 : open_file(self, error);
    return result == 0 && fwrite(start, size, 1, self->file) != 1 ? fail_file(error) : result;
}

/* Makes the file's next batch the only one that is held. At its end, none is. */
static int read_batch(tl_backlog *self, tl_error *error)
{
    if (!self->reading && fseek(self->file, 0, SEEK_SET) < 0)
        return fail_file(error);
    self->reading = true;
    self->held.size = self->taken = 0;
    header next;
    if (fread(&next, sizeof next, 1, self->file) != 1)
        return ferror(self->file) ? fail_file(error) : 0;
    tl_buffer_add(&self->held, &next, sizeof next);
    char *room = tl_buffer_room(&self->held, next.size + TL_RECORD_SLACK);
    if (!room)
        return tl_fail_memory(error);
    self->held.size += next.size;
    return fread(room, 1, next.size, self->file) == next.size ? 0 : fail_file(error);
}

int tl_backlog_next(tl_backlog *self, tl_schema columns, tl_batch *batch, tl_error *error)
{
    int result = self->taken == self->held.size && self->file ? read_batch(self, error) : 0;
    *batch = (tl_batch){0};
    if (result < 0 || self->taken == self->held.size)
        return result;
    header next;
    memcpy(&next, self->held.data + self->taken, sizeof next);
    const uint8_t *record = (const uint8_t *)self->held.data + self->taken + sizeof next;
    self->taken += sizeof next + next.size;
    const uint8_t **records =
        (const uint8_t **)tl_buffer_room(&self->records, next.rows * sizeof *records);
    if (!records || tl_builder_reset(&self->rows, &columns) < 0)
        return tl_fail_memory(error);
    for (size_t row = 0; row < next.rows; row++, record += tl_record_size(record))
        records[row] = record;
    tl_records_unpack(records, next.rows, &self->rows);
    return tl_builder_view(&self->rows, batch) < 0 ? tl_fail_memory(error) : 0;
}

void tl_backlog_free(tl_backlog *self)
{
    if (self->file)
        fclose(self->file);
    tl_buffer_free(&self->held);
    tl_buffer_free(&self->records);
    tl_builder_free(&self->rows);
}
