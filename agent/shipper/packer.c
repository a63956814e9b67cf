#include "agent/shipper/packer.h"

#include <stdlib.h>

#include "agent/lib/spool/plain.h"
#include "proto/base/hash_table.h"
#include "proto/rows/block.h"

enum {
    PREFIX_SIZE = 1 + TL_WIRE_PADDED_SIZE, /* the envelope's tag and size */
    ENVELOPE_TARGET = 256 << 10,
    ENVELOPE_MOST = 12 << 20, /* while blocks are still filling */
    MOST_RECORDS = 8192,      /* readers hear of no progress while an envelope is being stored */
    OPEN_BLOCKS = 4096,
    COLUMN_COST = 384, /* the memory that a column of an open block takes however few its rows */
    COLUMNS_MEMORY = 24 << 20,
    WARM_BLOCKS = 2, /* those that keep their memory from one envelope to the next */
};

/* Rows of one tap on one path that are waiting for more. */
struct open_block {
    tl_plain_header header;
    tl_builder rows;
    size_t bytes;
};

struct tl_packer {
    tl_buffer request;
    tl_block_codec *codec;
    tl_buffer scratch;
    size_t records;
    size_t open_bytes;
    size_t columns;     /* of all the blocks that are used */
    tl_hash_table used; /* numbers `blocks` by path and tap; a block with no bytes is free */
    struct open_block blocks[OPEN_BLOCKS];
};

tl_packer *tl_packer_new(void)
{
    tl_packer *self = calloc(1, sizeof *self);
    if (self && (self->codec = tl_block_codec_new()))
        return self;
    free(self);
    return NULL;
}

void tl_packer_free(tl_packer *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->used.count || i < WARM_BLOCKS; i++)
        tl_builder_free(&self->blocks[i].rows);
    tl_hash_table_free(&self->used);
    tl_block_codec_free(self->codec);
    tl_buffer_free(&self->request);
    tl_buffer_free(&self->scratch);
    free(self);
}

/* Room for a record of this size, behind its tag. */
static char *add_room(tl_packer *self, size_t size)
{
    if (self->request.size == 0)
        tl_buffer_extend(&self->request, PREFIX_SIZE);
    char *start = tl_buffer_room(&self->request, PREFIX_SIZE + size);
    if (!start)
        return NULL;
    char *room =
        tl_wire_put_varint(tl_wire_put_tag(start, TL_FIELD_ENVELOPE_RECORDS, TL_WIRE_SIZED), size);
    self->records++;
    self->request.size += (size_t)(room - start) + size;
    return room;
}

void tl_packer_add_packed(tl_packer *self, tl_span record)
{
    char *room = add_room(self, record.size);
    if (room)
        memcpy(room, record.data, record.size);
}

int tl_packer_add_delta_event(tl_packer *self, const tl_frames *frames, tl_span delta)
{
    int result = tl_delta_event_expand(frames, delta, &self->scratch);
    if (result == 0)
        tl_packer_add_packed(self, tl_buffer_span(&self->scratch));
    self->request.failed |= result == -ENOMEM;
    return result == -ENOMEM ? 0 : result;
}

void tl_packer_add_record(tl_packer *self, const Tapline__Record *record)
{
    char *room = add_room(self, tapline__record__get_packed_size(record));
    if (room)
        tapline__record__pack(record, (uint8_t *)room);
}

static void close_block(tl_packer *self, struct open_block *block)
{
    tl_batch batch;
    tl_buffer_clear(&self->scratch);
    if (tl_builder_view(&block->rows, &batch) < 0 ||
        tl_block_encode(self->codec, &batch, &self->scratch) < 0)
        self->request.failed = true;

    Tapline__Rows rows = TAPLINE__ROWS__INIT;
    rows.path = block->header.path;
    rows.tap = block->header.tap;
    rows.schema = block->header.schema;
    rows.count = tl_builder_rows(&block->rows);
    rows.first_position = block->header.first_position;
    rows.positioned = block->header.positioned;
    rows.block = tl_wire_bytes(tl_buffer_span(&self->scratch));
    Tapline__Record record = TL_RECORD(ROWS, rows, &rows);
    record.clock = (uint64_t)block->header.clock;
    tl_packer_add_record(self, &record);

    tl_builder_clear(&block->rows);
    self->open_bytes -= block->bytes;
    block->bytes = 0;
}

static bool continues(const struct open_block *block, const tl_plain_header *next)
{
    const tl_plain_header *first = &block->header;
    return first->schema == next->schema && first->positioned == next->positioned &&
           (first->positioned ||
            first->first_position + tl_builder_rows(&block->rows) == next->first_position);
}

static void close_blocks(tl_packer *self)
{
    for (size_t i = 0; i < self->used.count; i++) {
        if (self->blocks[i].bytes)
            close_block(self, &self->blocks[i]);
        if (i >= WARM_BLOCKS)
            tl_builder_free(&self->blocks[i].rows);
    }
    tl_hash_table_free(&self->used);
    self->columns = 0;
}

static struct open_block *block_for(tl_packer *self, const tl_plain_header *header)
{
    if (self->used.count == OPEN_BLOCKS || self->columns > COLUMNS_MEMORY / COLUMN_COST)
        close_blocks(self);
    uint64_t key[] = {header->path, header->tap};
    size_t before = self->used.count;
    uint32_t number = tl_hash_table_add(&self->used, (tl_span){(char *)key, sizeof key});
    if (number == TL_NO_KEY)
        return NULL;
    self->columns += number == before ? header->width : 0;
    struct open_block *block = &self->blocks[number];
    if (block->bytes && !continues(block, header))
        close_block(self, block);
    if (block->bytes == 0)
        block->header = *header;
    return block;
}

int tl_packer_add_rows(tl_packer *self, tl_span plain)
{
    tl_plain_header header;
    if (tl_plain_read_header(plain, &header) < 0)
        return -EBADMSG;
    struct open_block *block = block_for(self, &header);
    int result = block ? tl_plain_append(plain, &block->rows, &self->scratch) : -ENOMEM;
    self->request.failed |= result == -ENOMEM;
    if (result < 0)
        return result == -ENOMEM ? 0 : result;
    block->bytes += plain.size;
    self->open_bytes += plain.size;
    if (block->bytes >= TL_BLOCK_BYTES || tl_builder_rows(&block->rows) >= TL_BLOCK_ROWS)
        close_block(self, block);
    return 0;
}

bool tl_packer_is_empty(const tl_packer *self)
{
    return self->request.size == 0 && self->open_bytes == 0 && !self->request.failed;
}

bool tl_packer_is_full(const tl_packer *self)
{
    /* Closing an envelope closes its blocks, and small blocks compress badly. */
    size_t size = self->request.size + self->open_bytes;
    return self->records >= MOST_RECORDS ||
           size >= (self->open_bytes ? ENVELOPE_MOST : ENVELOPE_TARGET);
}

int tl_packer_send(tl_packer *self, const Tapline__Envelope *header, tl_link *link,
                   tl_receipt receipt)
{
    close_blocks(self);
    int result = -ENOMEM;
    if (self->request.size == 0) /* an envelope with no records only asks for an Ack */
        tl_buffer_extend(&self->request, PREFIX_SIZE);
    tl_wire_pack(&header->base, &self->request);
    if (!self->request.failed) {
        char *size = tl_wire_put_tag(self->request.data, TL_FIELD_REQUEST_ENVELOPE, TL_WIRE_SIZED);
        tl_wire_put_padded_size(size, self->request.size - PREFIX_SIZE);
        result = tl_link_send(link, &self->request, receipt);
    }
    tl_buffer_free(&self->request);
    self->records = 0;
    return result;
}
