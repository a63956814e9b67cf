#include "agent/lib/spool/examples.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/lib/spool/frame.h"
#include "agent/lib/spool/mapping.h"
#include "proto/base/file.h"
#include "proto/wire/home.h"

static tl_file_name file_of(const char *folder, uint64_t path, const char *ending)
{
    tl_file_name file;
    snprintf(file.text, sizeof file.text, "%s/%016" PRIx64 ".examples%s", folder, path, ending);
    return file;
}

int tl_examples_file_write(const char *folder, Tapline__Examples *examples)
{
    tl_file_name file = file_of(folder, examples->path, "");
    tl_file_name draft = file_of(folder, examples->path, ".new");
    const Tapline__Record *record = &TL_RECORD(EXAMPLES, examples, examples);
    size_t size = tapline__record__get_packed_size(record);
    tl_mapping mapping = {0};
    int result = size > TL_PAYLOAD_MAX ? -EMSGSIZE
                                       : tl_mapping_create(&mapping, draft.text,
                                                           tl_frame_span(size) + TL_FRAME_HEADER);
    if (result == 0) {
        tl_frames frames = {mapping.data, mapping.size};
        tapline__record__pack(record, (uint8_t *)tl_frames_reserve(&frames, size));
        tl_frames_commit(&frames, TL_FRAME_RECORD, size);
        tl_mapping_close(&mapping);
        result = rename(draft.text, file.text) == 0 ? 0 : tl_errno();
    }
    if (result < 0) {
        unlink(draft.text);
        unlink(file.text);
    }
    return result;
}

void tl_examples_file_remove(const char *folder, uint64_t path)
{
    unlink(file_of(folder, path, "").text);
}

void tl_examples_file_move(const char *folder, uint64_t path, const char *to)
{
    (void)rename(file_of(folder, path, "").text, file_of(to, path, "").text);
}

int tl_examples_file_read(const char *file, void (*take)(void *context, tl_span record),
                          void *context)
{
    if (fnmatch("*.examples", file, 0) != 0)
        return 0;
    tl_mapping mapping;
    int result = tl_mapping_open(&mapping, file, TL_FRAME_HEADER);
    if (result < 0)
        return tl_is_shortage(result) ? result : 0;
    tl_frame_kind kind;
    tl_span record;
    bool whole = tl_frames_peek(&(tl_frames){mapping.data, mapping.size}, &kind, &record);
    if (whole)
        take(context, record);
    tl_mapping_close(&mapping);
    return whole;
}
