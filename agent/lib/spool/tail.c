#include "agent/lib/spool/tail.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/file.h"
#include "proto/base/hash.h"

#define MAGIC UINT64_C(0x31204c4941544c54) /* "TLTAIL 1" */

enum { SMALLEST_HALF = 6 << 10, LARGEST_HALF = 32 << 20, SIZE_STEP = 4096, NAME_COUNT = 4 };
enum { ROWS_FORESEEN = 32 }; /* room for more is made only as they come */

static size_t halves_offset(size_t names_size)
{
    return sizeof(tl_tail_header) + roundup(names_size, 8);
}

static void lay_out(tl_tail *self, tl_mapping mapping)
{
    self->mapping = mapping;
    self->header = mapping.data;
    size_t offset = halves_offset(self->header->names_size);
    size_t half = (mapping.size - offset) / 16 * 8;
    for (size_t i = 0; i < 2; i++) {
        self->halves[i].data = (char *)mapping.data + offset + i * half;
        self->halves[i].size = half;
    }
}

/* Gives `self` a file of at least this size: the one that it has, if that will do. */
static int take_file(tl_tail *self, const char *folder, uint64_t path, size_t size)
{
    if (self->file && self->mapping.size >= size) {
        *self = (tl_tail){self->mapping, .file = self->file};
        return 0;
    }
    if (self->file)
        unlink(self->file);
    tl_tail_close(self);
    char *file;
    if (asprintf(&file, "%s/%016" PRIx64 ".tail", folder, path) < 0)
        return -ENOMEM;
    self->file = file;
    return tl_mapping_create(&self->mapping, file, size);
}

int tl_tail_create(tl_tail *self, const char *folder, const tl_tail_header *start,
                   const tl_path_name *name, int *file_fault)
{
    const char *names[NAME_COUNT] = {name->package_path, name->task_guid ?: "", name->id_string,
                                     name->source};
    size_t names_size = 0;
    for (size_t i = 0; i < NAME_COUNT; i++)
        names_size += strlen(names[i]) + 1;
    size_t size = roundup(halves_offset(names_size) + 2 * (size_t)SMALLEST_HALF, (size_t)SIZE_STEP);

    *file_fault = folder ? take_file(self, folder, start->path, size) : 0;
    if (!folder || *file_fault < 0) {
        tl_tail_close(self);
        if (tl_mapping_anonymous(&self->mapping, size) < 0)
            return -ENOMEM;
    }
    tl_tail_header *header = self->mapping.data;
    header->path = start->path;
    header->stream = start->stream;
    header->wanted_rows = start->wanted_rows;
    header->names_size = (uint32_t)names_size;
    header->secondary = name->secondary;
    char *next = (char *)(header + 1);
    for (size_t i = 0; i < NAME_COUNT; i++)
        next = stpcpy(next, names[i]) + 1;
    header->magic = MAGIC;
    lay_out(self, self->mapping);
    return 0;
}

uint64_t tl_tail_name(const tl_tail *self)
{
    return tl_hash(self->header + 1, self->header->names_size);
}

/* Moves to a larger file, which takes the place of the old one only when it is complete. */
static bool grow(tl_tail *self, size_t needed)
{
    size_t half = MAX(self->halves[0].size, needed) * 2;
    /* Each move copies the rows, so it goes straight to a size for enough rows like those held. */
    size_t usual = self->halves[self->current].used / MAX(self->current_rows, 1);
    size_t rows = MIN(self->header->wanted_rows, (size_t)ROWS_FORESEEN);
    half = MAX(half, roundup(MIN(usual, needed) * rows / 4 * 5, SIZE_STEP));
    half = MIN(half, (size_t)LARGEST_HALF);
    if (!self->file || half <= self->halves[0].size)
        return false;
    size_t offset = halves_offset(self->header->names_size);
    tl_file_name draft;
    snprintf(draft.text, sizeof draft.text, "%s.new", self->file);
    tl_mapping larger = {0};
    if (tl_mapping_create(&larger, draft.text, offset + 2 * half) == 0) {
        char *data = mempcpy(larger.data, self->mapping.data, offset);
        for (size_t i = 0; i < 2; i++)
            memcpy(data + i * half, self->halves[i].data, self->halves[i].used);
        if (rename(draft.text, self->file) == 0) {
            tl_mapping_close(&self->mapping);
            lay_out(self, larger);
            return true;
        }
    }
    tl_mapping_close(&larger);
    unlink(draft.text);
    return false;
}

static char *make_room(tl_tail *self, size_t size)
{
    size_t needed = tl_frame_span(size) + TL_FRAME_HEADER;
    bool enough = self->current_rows >= self->header->wanted_rows;
    if ((!enough || needed > self->halves[0].size) && grow(self, needed)) {
        char *room = tl_frames_reserve(&self->halves[self->current], size);
        if (room)
            return room;
    }
    if (needed > self->halves[0].size)
        return NULL;
    self->current = !self->current;
    self->current_rows = 0;
    tl_frames_clear(&self->halves[self->current]);
    return tl_frames_reserve(&self->halves[self->current], size);
}

void tl_tail_add(tl_tail *self, tl_plain_header header, tl_slice rows)
{
    for (;;) {
        size_t size = tl_plain_size(&rows);
        char *room = tl_frames_reserve(&self->halves[self->current], size) ?: make_room(self, size);
        if (room) {
            tl_plain_write(header, &rows, room);
            tl_frames_commit(&self->halves[self->current], TL_FRAME_ROWS, size);
            self->current_rows += rows.count;
            return;
        }
        /* Older rows must not pass for the last ones. */
        tl_tail_wipe(self);
        if (rows.count == 1)
            return;
        size_t left_out = rows.count / 2;
        header.first_position += left_out;
        rows.first += left_out;
        rows.count -= left_out;
    }
}

void tl_tail_wipe(tl_tail *self)
{
    for (size_t i = 0; i < 2; i++) {
        tl_frames_clear(&self->halves[i]);
        memset(self->halves[i].data, 0, self->halves[i].size);
    }
    self->current_rows = 0;
}

/* A reader counts itself and then looks at the magic, so one of the two sees the other. */
bool tl_tail_retire(tl_tail *self)
{
    atomic_store(&self->header->magic, 0);
    if (atomic_load(&self->header->readers))
        return false;
    size_t kept = offsetof(tl_tail_header, path);
    char *start = self->mapping.data;
    /* While the second half is empty, the first has never held more than it does now. */
    size_t written = self->halves[1].used
                         ? self->mapping.size
                         : (size_t)(self->halves[0].data - start) + self->halves[0].used;
    memset(start + kept, 0, written - kept);
    return true;
}

void tl_tail_forbid_reuse(tl_tail *self)
{
    atomic_fetch_add(&self->header->readers, 1);
}

void tl_tail_close(tl_tail *self)
{
    tl_mapping_close(&self->mapping);
    free(self->file);
    *self = (tl_tail){0};
}

/* Returns 1, or 0 for a file that is gone or damaged, or a failure that may pass. */
static int open_tail(tl_tail *self, const char *file)
{
    tl_mapping mapping;
    int result = tl_mapping_open(&mapping, file, sizeof(tl_tail_header));
    if (result < 0)
        return tl_is_shortage(result) ? result : 0;
    tl_tail_header *header = mapping.data;
    atomic_fetch_add(&header->readers, 1);
    const char *names = (const char *)(header + 1);
    size_t ends = 0;
    if (header->magic == MAGIC && halves_offset(header->names_size) + 16 <= mapping.size)
        for (size_t i = 0; i < header->names_size; i++)
            ends += names[i] == '\0';
    if (ends != NAME_COUNT) {
        atomic_fetch_sub(&header->readers, 1);
        tl_mapping_close(&mapping);
        return 0;
    }
    *self = (tl_tail){0};
    lay_out(self, mapping);
    return 1;
}

int tl_tail_each(const char *folder, int (*visit)(tl_tail *tail, const char *file, void *context),
                 void *context)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT ? 0 : tl_errno();
    int result = 0;
    for (struct dirent *entry; result >= 0 && (entry = readdir(entries));) {
        tl_file_name file;
        snprintf(file.text, sizeof file.text, "%s/%s", folder, entry->d_name);
        tl_tail tail;
        if (fnmatch("*.tail", entry->d_name, 0) != 0 || (result = open_tail(&tail, file.text)) <= 0)
            continue;
        result = visit(&tail, file.text, context);
        atomic_fetch_sub(&tail.header->readers, 1);
        tl_tail_close(&tail);
    }
    closedir(entries);
    return result;
}

/* For a reader in another process. Sets `damaged`, and never clears it. */
static uint64_t read_count(const tl_count *self, bool *damaged)
{
    uint64_t word = atomic_load(&self->word);
    *damaged |= tl_xor_of_bytes(word) != 0;
    return word >> 8;
}

void tl_tail_count(const tl_tail *self, tl_tail_counts *counts)
{
    Tapline__Count *count = &counts->count;
    tapline__count__init(count);
    bool *damaged = &counts->damaged;
    *damaged = false;
    count->path = self->header->path;
    count->captures = counts->pointers;
    for (size_t i = 0; i < TL_TAPS_PER_PATH; i++) {
        const tl_tap_counts *slot = &self->header->tap_counts[i];
        if (!slot->tap)
            continue;
        Tapline__Count__Capture *capture = &counts->captures[count->n_captures];
        tapline__count__capture__init(capture);
        /* In the reverse of the order that they grow, so that none exceeds the one that bounds it.
         */
        capture->tap = slot->tap;
        capture->dropped = read_count(&slot->dropped, damaged);
        capture->matched = read_count(&slot->matched, damaged);
        capture->seen = read_count(&slot->seen, damaged);
        if (capture->tap && capture->tap == slot->tap)
            counts->pointers[count->n_captures++] = capture;
    }
    count->rows = read_count(&self->header->rows, damaged);
    count->last_batch = read_count(&self->header->last_batch, damaged);
    count->bad_row = read_count(&self->header->bad_row, damaged);
    counts->draft_rows = read_count(&self->header->draft_rows, damaged);
}

/* ---- Picking the last rows out of the two halves ---- */

struct piece {
    tl_plain_header header;
    tl_span plain;
};

static int by_position(const void *left, const void *right)
{
    uint64_t a = ((const struct piece *)left)->header.first_position;
    uint64_t b = ((const struct piece *)right)->header.first_position;
    return (a > b) - (a < b);
}

static void list_pieces(tl_frames half, tl_buffer *pieces)
{
    tl_frame_kind kind;
    struct piece piece;
    while (tl_frames_read(&half, &kind, &piece.plain) > 0)
        if (tl_plain_read_header(piece.plain, &piece.header) == 0)
            tl_buffer_add(pieces, &piece, sizeof piece);
}

/* Rewrites a piece without its first rows. */
static int trim(struct piece *piece, size_t surplus, tl_buffer *out)
{
    tl_builder builder = {0};
    tl_slice rows = {.first = surplus, .count = piece->header.rows - surplus};
    int result = tl_plain_append(piece->plain, &builder, out);
    if (result == 0)
        result = tl_builder_view(&builder, &rows.batch);
    tl_buffer_clear(out);
    if (result == 0 && tl_buffer_extend(out, tl_plain_size(&rows))) {
        piece->header.first_position += surplus;
        tl_plain_write(piece->header, &rows, out->data);
        piece->plain = tl_buffer_span(out);
    }
    tl_builder_free(&builder);
    return result == -ENOMEM || out->failed ? -ENOMEM : 0;
}

int tl_tail_read(const tl_tail *self, void (*take)(void *context, tl_span plain), void *context)
{
    /* A copy, since a writer that is still alive could change a frame after it was checked. */
    size_t half = self->halves[0].size;
    tl_buffer copy = {0}, list = {0}, trimmed = {0};
    tl_buffer_add(&copy, self->halves[0].data, 2 * half);
    for (size_t i = 0; !copy.failed && i < 2; i++)
        list_pieces((tl_frames){copy.data + i * half, half}, &list);

    struct piece *pieces = (struct piece *)list.data;
    size_t count = list.size / sizeof *pieces, first = count, rows = 0;
    int result = copy.failed || list.failed ? -ENOMEM : 0;
    if (result == 0 && count) {
        qsort(pieces, count, sizeof *pieces, by_position);
        while (first > 0 && rows < self->header->wanted_rows)
            rows += pieces[--first].header.rows;
        if (rows > self->header->wanted_rows)
            result = trim(&pieces[first], rows - self->header->wanted_rows, &trimmed);
        for (size_t i = first; result == 0 && i < count; i++)
            take(context, pieces[i].plain);
    }
    tl_buffer_free(&copy);
    tl_buffer_free(&list);
    tl_buffer_free(&trimmed);
    return result;
}
