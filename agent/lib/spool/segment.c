#include "agent/lib/spool/segment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/base/hash.h"

#define MAGIC UINT64_C(0x314c4f4f50534c54) /* "TLSPOOL1" */

tl_file_name tl_segment_file(const tl_home *home, const tl_stream_name *stream, uint32_t index)
{
    return tl_home_file(home, "spool/%s-%016" PRIx64 "-%" PRIu32 ".seg", stream->run.text,
                        stream->key, index);
}

bool tl_segment_parse_name(const char *name, tl_stream_name *stream, uint32_t *index)
{
    tl_uuid run;
    size_t used = (size_t)snprintf(run.text, sizeof run.text, "%s", name);
    *stream = (tl_stream_name){0};
    if (used < sizeof run.text || !tl_uuid_parse(run.text, &stream->run))
        return false;
    const char *key = name + sizeof run.text;
    char *end;
    stream->key = strtoull(key, &end, 16);
    if (end != key + 16 || *end != '-')
        return false;
    *index = (uint32_t)strtoul(end + 1, &end, 10);
    return strcmp(end, ".seg") == 0;
}

static uint64_t header_checksum(const tl_segment_header *header)
{
    return tl_hash(&header->stream, sizeof header->stream + sizeof header->first_sequence);
}

static tl_segment over(tl_mapping mapping)
{
    tl_segment_header *header = mapping.data;
    return (tl_segment){mapping, header, {(char *)(header + 1), mapping.size - sizeof *header, 0}};
}

int tl_segment_create(tl_segment *self, const tl_home *home, const tl_stream_name *stream,
                      uint32_t index, uint64_t first_sequence, size_t size)
{
    /* It is made under another name: the shipper takes a segment's arrival for the end of the one
     * before, which must stay in use if this fails. */
    tl_file_name draft = tl_home_file(home, "spool/%016" PRIx64 ".new", stream->key);
    tl_mapping mapping;
    /* Most streams never fill their first segment. One that has will fill the next. */
    int result = (index ? tl_mapping_create_warm : tl_mapping_create)(&mapping, draft.text, size);
    if (result == 0) {
        tl_segment_header *header = mapping.data;
        header->stream = *stream;
        header->first_sequence = first_sequence;
        header->checksum = header_checksum(header);
        header->held = tl_mapping_is_held(draft.text) > 0;
        header->magic = MAGIC;
        if (rename(draft.text, tl_segment_file(home, stream, index).text) == 0) {
            *self = over(mapping);
            return 0;
        }
        result = tl_errno();
        tl_mapping_close(&mapping);
    }
    unlink(draft.text);
    return result;
}

int tl_segment_open(tl_segment *self, const tl_home *home, const tl_stream_name *stream,
                    uint32_t index)
{
    tl_mapping mapping;
    int result = tl_mapping_open(&mapping, tl_segment_file(home, stream, index).text,
                                 sizeof(tl_segment_header));
    if (result < 0)
        return result == -ENODATA ? -EBADMSG : result;
    const tl_segment_header *header = mapping.data;
    if (header->magic != MAGIC || header->checksum != header_checksum(header)) {
        tl_mapping_close(&mapping);
        return -EBADMSG;
    }
    *self = over(mapping);
    return 0;
}

/* The count of frames, and above it that count's complement. */
static uint64_t seal_of(uint32_t frames)
{
    return (uint64_t)~frames << 32 | frames;
}

void tl_segment_seal(tl_segment *self, uint64_t next_sequence)
{
    atomic_store(&self->header->seal,
                 seal_of((uint32_t)(next_sequence - self->header->first_sequence)));
}

uint64_t tl_segment_end(const tl_segment *self)
{
    uint64_t seal = atomic_load(&self->header->seal);
    return seal == seal_of((uint32_t)seal) ? self->header->first_sequence + (uint32_t)seal : 0;
}

tl_liveness tl_segment_check_writer(const tl_home *home, const tl_segment_header *header,
                                    uint32_t newest, const tl_process *observer)
{
    tl_liveness liveness = tl_process_check(&header->stream.writer, observer);
    if (liveness != TL_OUT_OF_SIGHT || !header->held)
        return liveness;
    int held = tl_mapping_is_held(tl_segment_file(home, &header->stream, newest).text);
    return held < 0 ? TL_OUT_OF_SIGHT : held ? TL_ALIVE : TL_DEAD;
}

void tl_segment_close(tl_segment *self)
{
    tl_mapping_close(&self->mapping);
    *self = (tl_segment){0};
}
