#include "agent/lib/spool/held_rows.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/lib/spool/frame.h"
#include "agent/lib/spool/mapping.h"
#include "proto/base/file.h"

typedef struct {
    uint64_t failures, size;
} header;

tl_file_name tl_held_rows_file(const char *folder, uint64_t path)
{
    tl_file_name file;
    snprintf(file.text, sizeof file.text, "%s/%016" PRIx64 ".held", folder, path);
    return file;
}

int tl_held_rows_create(const char *file, uint64_t failures)
{
    int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return tl_errno();
    int result =
        flock(fd, LOCK_EX) < 0 ? tl_errno() : tl_write_all(fd, &(header){failures}, sizeof(header));
    if (result < 0)
        close(fd);
    return result < 0 ? result : fd;
}

void tl_held_rows_add(tl_buffer *frames, const Tapline__Record *record)
{
    size_t size = tapline__record__get_packed_size(record);
    tl_frames room = {.size = tl_frame_span(size) + TL_FRAME_HEADER};
    frames->failed |= size > TL_PAYLOAD_MAX;
    if (frames->failed || !(room.data = tl_buffer_room(frames, room.size)))
        return;
    memset(room.data, 0, room.size);
    tapline__record__pack(record, (uint8_t *)tl_frames_reserve(&room, size));
    tl_frames_commit(&room, TL_FRAME_RECORD, size);
    frames->size += room.used;
}

int tl_held_rows_write(int fd, tl_span frames)
{
    static const char end_mark[TL_FRAME_HEADER];
    uint64_t size = frames.size;
    int result =
        tl_write_all(fd, frames.data, frames.size) ?: tl_write_all(fd, end_mark, sizeof end_mark);
    return result == 0 && pwrite(fd, &size, sizeof size, offsetof(header, size)) < 0 ? tl_errno()
                                                                                     : result;
}

tl_held_state tl_held_rows_state(const char *file, uint64_t failures)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return TL_HELD_NO_LONGER;
    header start;
    bool held = flock(fd, LOCK_SH | LOCK_NB) < 0 && read(fd, &start, sizeof start) == sizeof start;
    close(fd);
    return !held ? TL_HELD_NO_LONGER : start.failures < failures ? TL_HELD_COMING : TL_HELD_WAITING;
}

int tl_held_rows_read(const char *file, void (*take)(void *context, tl_span record), void *context)
{
    tl_mapping mapping;
    int result = tl_mapping_open(&mapping, file, sizeof(header));
    if (result < 0)
        return tl_is_shortage(result) ? result : 0;
    header *start = mapping.data;
    tl_frames frames = {(char *)(start + 1), mapping.size - sizeof *start};
    tl_frame_kind kind;
    tl_span record;
    while ((result = tl_frames_read(&frames, &kind, &record)) > 0)
        continue;
    bool whole = result == 0 && start->size && frames.used == start->size;
    for (frames.used = 0; whole && tl_frames_read(&frames, &kind, &record) > 0;)
        take(context, record);
    tl_mapping_close(&mapping);
    return whole;
}
