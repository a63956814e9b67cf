#include "collector/store/search_index.h"

#include <stdlib.h>

#include "proto/base/characters.h"
#include "proto/base/hash.h"

enum {
    FILTER_BITS = 17,
    CHUNK_EVENTS = 1024,
    CHUNK_BYTES = 96 << 10, /* more would leave too few of a filter's bits clear */
    SEGMENT_EVENTS = TL_SEGMENT_CHUNKS * CHUNK_EVENTS,
    SHORT_GRAM = 3,
    LONG_GRAM = 5,
    LONGEST_ASKED = 48, /* bytes of a text; more would rule out no more chunks */
};

struct tl_segment_data {
    int64_t bounds[TL_SEGMENT_CHUNKS + 1];
    uint64_t words[1 << FILTER_BITS];
};

/* Returns false, having written rubbish, unless the text is all ASCII. */
static bool fold_ascii(tl_span text, char *out)
{
    typedef uint8_t lanes __attribute__((vector_size(16)));
    if (text.size < sizeof(lanes))
        return false;
    lanes seen = {0};
    for (size_t done = 0; done < text.size; done += sizeof(lanes)) {
        size_t at = done + sizeof(lanes) <= text.size ? done : text.size - sizeof(lanes);
        lanes bytes;
        memcpy(&bytes, text.data + at, sizeof bytes);
        seen |= bytes;
        bytes |= (lanes)(bytes - 'A' < 26) & 0x20;
        memcpy(out + at, &bytes, sizeof bytes);
    }
    uint64_t halves[2];
    memcpy(halves, &seen, sizeof halves);
    return !((halves[0] | halves[1]) & UINT64_C(0x8080808080808080));
}

void tl_search_fold(tl_span text, tl_buffer *out)
{
    tl_buffer_clear(out);
    /* No letter grows by more than half when its case changes. */
    char *room = tl_buffer_room(out, 2 * text.size);
    if (room && fold_ascii(text, room)) {
        out->size = text.size;
        return;
    }
    for (int32_t code; room && text.size;) {
        char first = *tl_character_take(&text, &code).data;
        if (code < 0x80) /* or no character at all */
            room[out->size++] = (char)(first >= 'A' && first <= 'Z' ? first | 0x20 : first);
        else /* by way of the capital, which both of the Greek sigmas have */
            out->size += (size_t)utf8proc_encode_char(utf8proc_tolower(utf8proc_toupper(code)),
                                                      (uint8_t *)room + out->size);
    }
}

/* The word for the last `size` bytes that were shifted into `window`. */
static size_t word_of(uint64_t window, int size)
{
    uint64_t gram = window & ((UINT64_C(1) << 8 * size) - 1);
    return gram * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FILTER_BITS);
}

static void add_text(struct tl_segment_data *segment, int chunk, tl_span text)
{
    uint64_t window = 0, bit = UINT64_C(1) << chunk;
    for (size_t i = 0; i < text.size; i++) {
        window = window << 8 | (uint8_t)text.data[i];
        segment->words[word_of(window, SHORT_GRAM)] |= bit;
        segment->words[word_of(window, LONG_GRAM)] |= bit;
    }
}

/* Finds a stretch before a segment that no other covers, and that is worth indexing. */
static bool find_gap(tl_indexer *self, tl_store *store, int64_t *after)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT after, last FROM (SELECT lag(last_event, 1, 0) OVER (ORDER BY last_event) AS after,"
        " first_event - 1 AS last FROM search_index) WHERE EXISTS"
        " (SELECT 1 FROM events WHERE id > after AND id <= last LIMIT 1 OFFSET ?)",
        tl_sql_int(CHUNK_EVENTS));
    self->has_no_gap = !tl_store_step(store, row);
    if (!self->has_no_gap) {
        *after = sqlite3_column_int64(row, 0);
        self->last_event = sqlite3_column_int64(row, 1);
    }
    tl_store_finish(store, row);
    return !self->has_no_gap;
}

/* Finds whether enough events follow the newest segment to make another. */
static bool find_tail(tl_indexer *self, tl_store *store, int64_t *after)
{
    *after = tl_store_int(store, "SELECT max(last_event) FROM search_index");
    self->last_event = INT64_MAX;
    return tl_store_int(store, "SELECT max(id) FROM events") - *after >= SEGMENT_EVENTS &&
           tl_store_int(store, "SELECT 1 FROM events WHERE id > ? LIMIT 1 OFFSET ?",
                        tl_sql_int(*after), tl_sql_int(SEGMENT_EVENTS - 1));
}

static bool begin_segment(tl_indexer *self, tl_store *store)
{
    int64_t after;
    if (!find_tail(self, store, &after) && (self->has_no_gap || !find_gap(self, store, &after)))
        return false;
    self->chunks = 0;
    self->segment = calloc(1, sizeof *self->segment);
    if (self->segment)
        self->segment->bounds[0] = after;
    return self->segment;
}

static void add_chunk(tl_indexer *self, tl_store *store)
{
    int64_t last = self->segment->bounds[self->chunks];
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT id, message FROM events WHERE id > ? AND id <= ? ORDER BY id LIMIT ?",
        tl_sql_int(last), tl_sql_int(self->last_event), tl_sql_int(CHUNK_EVENTS));
    for (size_t bytes = 0; bytes < CHUNK_BYTES && tl_store_step(store, row);) {
        tl_search_fold(tl_sql_column_span(row, 1), &self->folded);
        if (self->folded.failed)
            break;
        add_text(self->segment, self->chunks, tl_buffer_span(&self->folded));
        bytes += self->folded.size;
        last = sqlite3_column_int64(row, 0);
    }
    tl_store_finish(store, row);
    self->segment->bounds[++self->chunks] = last;
}

bool tl_indexer_step(tl_indexer *self, tl_store *store)
{
    if (!self->segment && !begin_segment(self, store))
        return false;
    add_chunk(self, store);
    if (self->chunks < TL_SEGMENT_CHUNKS)
        return true;
    const int64_t *bounds = self->segment->bounds;
    tl_span data = {(const char *)self->segment, sizeof *self->segment};
    bool advanced = bounds[TL_SEGMENT_CHUNKS] > bounds[0];
    if (advanced)
        tl_store_run(store, "INSERT INTO search_index VALUES (?, ?, ?, ?)",
                     tl_sql_int(bounds[TL_SEGMENT_CHUNKS]), tl_sql_int(bounds[0] + 1),
                     tl_sql_int(tl_hash(data.data, data.size)), tl_sql_blob(data));
    tl_indexer_free(self);
    return advanced;
}

void tl_indexer_free(tl_indexer *self)
{
    free(self->segment);
    tl_buffer_free(&self->folded);
    *self = (tl_indexer){0};
}

/* A word that cannot be read rules nothing out. */
static uint64_t read_word(sqlite3_blob *blob, size_t index)
{
    uint64_t word;
    int offset = (int)(offsetof(struct tl_segment_data, words) + index * sizeof word);
    return sqlite3_blob_read(blob, &word, sizeof word, offset) == SQLITE_OK ? word : UINT64_MAX;
}

static uint64_t chunks_with(sqlite3_blob *blob, tl_span text)
{
    uint64_t chunks = UINT64_MAX, window = 0;
    for (size_t i = 0; i < text.size && chunks; i++) {
        window = window << 8 | (uint8_t)text.data[i];
        if (i + 1 >= SHORT_GRAM)
            chunks &= read_word(blob, word_of(window, SHORT_GRAM));
        if (i + 1 >= LONG_GRAM)
            chunks &= read_word(blob, word_of(window, LONG_GRAM));
    }
    return chunks;
}

bool tl_search_index_ask(tl_store *store, int64_t id, tl_span folded, tl_candidates *candidates)
{
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT last_event FROM search_index WHERE last_event <= ? ORDER BY 1 DESC",
        tl_sql_int(id));
    sqlite3_blob *blob = NULL;
    bool found =
        tl_store_step(store, row) &&
        sqlite3_blob_open(tl_store_connection(store), "main", "search_index", "data",
                          sqlite3_column_int64(row, 0), 0, &blob) == SQLITE_OK &&
        sqlite3_blob_read(blob, candidates->bounds, sizeof candidates->bounds, 0) == SQLITE_OK;
    if (found)
        candidates->chunks = chunks_with(blob, tl_span_first(folded, LONGEST_ASKED));
    sqlite3_blob_close(blob);
    tl_store_finish(store, row);
    return found;
}
