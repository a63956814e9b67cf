/* Text with few different values: their number and total size as uint32s, the values themselves in
 * the compressed encoding, then runs that give each cell's value by its index.
 *
 * It has a hash table of its own, of a fixed size and with no call for a short text. With the one
 * in base/hash_table.h, encoding a column of 200 short values took half as many instructions again.
 */
#include "proto/base/hash.h"
#include "proto/base/simd.h"
#include "proto/rows/block/encoding.h"

#define ENTRIES_MAX 8192
#define SLOT_BITS   15
#define PROBES_MAX  64 /* text that was made to collide is left to another encoding */
#define TRIAL_CELLS 1024

static size_t first_slot(tl_span text, const uint64_t prefix[2])
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = text.size > 16 ? tl_hash(text.data, text.size) : prefix[0] * odd + prefix[1];
    return (hash ^ (hash >> 32)) * odd >> (64 - SLOT_BITS);
}

static bool is_same(tl_span entry, tl_span text, const uint64_t prefix[2])
{
    uint64_t words[2];
    tl_cell_prefix(entry, words);
    return ((words[0] ^ prefix[0]) | (words[1] ^ prefix[1]) | (entry.size ^ text.size)) == 0 &&
           (text.size <= 16 || memcmp(entry.data, text.data, text.size) == 0);
}

/* The index of a text among the entries, to which it is added if it is new; -1 to give up. A slot
 * holds an index plus one. */
static int find_entry(uint16_t *slots, tl_cells *entries, tl_span text)
{
    uint64_t prefix[2];
    tl_cell_prefix(text, prefix);
    size_t slot = first_slot(text, prefix);
    for (int probes = 0; slots[slot]; slot = (slot + 1) % (1 << SLOT_BITS)) {
        if (is_same(tl_cells_text(entries, slots[slot] - 1U), text, prefix))
            return slots[slot] - 1;
        if (++probes == PROBES_MAX)
            return -1;
    }
    if (entries->count == ENTRIES_MAX)
        return -1;
    memcpy(entries->values + entries->size, text.data, text.size);
    entries->size += text.size;
    entries->offsets[++entries->count] = (int32_t)entries->size;
    slots[slot] = (uint16_t)entries->count;
    return slots[slot] - 1;
}

/* Finds the entries, and leaves the runs of indexes in `codes`. */
static bool gather_entries(tl_block_codec *codec, const tl_cells *cells, tl_cells *entries)
{
    *entries = (tl_cells){.type = cells->type, .count = ENTRIES_MAX, .size = cells->size};
    tl_buffer_clear(&codec->slots);
    tl_buffer_clear(&codec->codes);
    uint16_t *slots = tl_buffer_extend(&codec->slots, sizeof *slots << SLOT_BITS);
    if (!slots || !tl_cells_place(entries, &codec->entry_offsets, &codec->entry_values))
        return false;
    memset(slots, 0, sizeof *slots << SLOT_BITS);
    entries->count = entries->size = 0;

    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        int64_t run[TL_RUN];
        size_t count = tl_run_length(first, cells->count);
        for (size_t i = 0; i < count; i++)
            if ((run[i] = find_entry(slots, entries, tl_cells_text(cells, first + i))) < 0)
                return false;
        tl_run_pack(run, count, &codec->codes);
        bool hardly_repeats =
            first + count == TRIAL_CELLS && entries->count > TRIAL_CELLS * 15 / 16;
        if (hardly_repeats || entries->count > cells->count / 2)
            return false;
    }
    return !codec->codes.failed;
}

static bool encode(tl_block_codec *codec, const tl_cells *cells, tl_block_column *column,
                   tl_buffer *out)
{
    tl_cells entries;
    if (!cells->offsets || cells->count < 32 || !gather_entries(codec, cells, &entries))
        return false;
    uint32_t sizes[2] = {(uint32_t)entries.count, (uint32_t)entries.size};
    tl_buffer_add(out, sizes, sizeof sizes);
    tl_encoding_compressed.encode(codec, &entries, column, out);
    tl_buffer_add(out, codec->codes.data, codec->codes.size);
    tl_cells_find_ranges(&entries, column);
    return true;
}

static bool decode_entries(tl_block_codec *codec, tl_span *in, const tl_cells *cells,
                           tl_cells *entries)
{
    uint32_t sizes[2];
    if (!tl_type_is_variable(cells->type) || !tl_span_read(in, sizes, sizeof sizes) ||
        sizes[0] > ENTRIES_MAX || sizes[1] > cells->size)
        return false;
    *entries = (tl_cells){.type = cells->type, .count = sizes[0], .size = sizes[1]};
    codec->failed = !tl_cells_place(entries, &codec->entry_offsets, &codec->entry_values);
    return !codec->failed && tl_encoding_compressed.decode(codec, in, entries);
}

static bool decode(tl_block_codec *codec, tl_span *in, const tl_cells *cells)
{
    tl_cells found;
    if (!decode_entries(codec, in, cells, &found))
        return false;
    /* Copies, which the compiler can see that the writes below do not change. */
    const tl_cells entries = found, out = *cells;
    size_t end = 0;
    for (tl_run_walk walk = {0}; tl_run_walk_next(&walk, cells);) {
        int64_t run[TL_RUN];
        size_t first = walk.done, count = walk.count;
        if (!tl_run_walk_unpack(&walk, cells, in, run))
            return false;
        for (size_t i = 0; i < count; i++) {
            if ((uint64_t)run[i] >= entries.count)
                return false;
            tl_span text = tl_cells_text(&entries, (size_t)run[i]);
            if (end + text.size > out.size)
                return false;
            tl_simd_copy(out.values + end, text.data, text.size);
            end += text.size;
            out.offsets[first + i + 1] = (int32_t)end;
        }
    }
    return true;
}

static bool survey(tl_block_codec *codec, tl_span *in, const tl_cells *cells, tl_evidence *evidence)
{
    tl_cells entries;
    if (!decode_entries(codec, in, cells, &entries))
        return false;
    uint32_t counts[ENTRIES_MAX] = {0};
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        int64_t run[TL_RUN];
        size_t count = tl_run_length(first, cells->count);
        if (!tl_run_unpack(in, run, count))
            return false;
        for (size_t i = 0; i < count; i++) {
            if ((uint64_t)run[i] >= entries.count)
                return false;
            counts[run[i]]++;
        }
    }
    for (size_t i = 0; i < entries.count; i++)
        tl_evidence_add_repeated(evidence, tl_cells_text(&entries, i), counts[i]);
    return true;
}

static bool read_values(tl_block_codec *codec, tl_span *in, const tl_cells *cells,
                        const tl_reading *reading, char *values)
{
    tl_cells entries;
    if (!decode_entries(codec, in, cells, &entries))
        return false;
    tl_column text = {TL_TEXT, .offsets = entries.offsets, .values = entries.values};
    if (tl_typed_column_read(&codec->typed_entries, &text, entries.count, reading) < 0 ||
        codec->typed_entries.column.validity)
        return false;
    const char *typed = codec->typed_entries.column.values;
    size_t width = tl_type_width(reading->type);
    for (size_t first = 0; first < cells->count; first += TL_RUN) {
        int64_t run[TL_RUN];
        size_t count = tl_run_length(first, cells->count);
        if (!tl_run_unpack(in, run, count))
            return false;
        for (size_t i = 0; i < count; i++, values += width) {
            if ((uint64_t)run[i] >= entries.count)
                return false;
            memcpy(values, typed + (size_t)run[i] * width, width);
        }
    }
    return true;
}

const tl_encoding tl_encoding_dictionary = {encode, decode, .selective = true, .survey = survey,
                                            .read = read_values};
