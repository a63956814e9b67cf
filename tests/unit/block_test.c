#include "proto/rows/block.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "tests/unit/unit.h"

#define ROWS_MAX 1500

enum { NUMBERS, ODD_NUMBERS, AMOUNTS, DATES, PADDED, FEW, PROSE, NOISE, KINDS };

static void add_random_text(tl_column_builder *column, int kind, size_t length, uint64_t *seed)
{
    static const char *const odd[] = {"-0",
                                      "007",
                                      "1.",
                                      ".5",
                                      "+1",
                                      "1e3",
                                      "-",
                                      "",
                                      "1 ",
                                      ".",
                                      "-0.0",
                                      "1.2.3",
                                      "-.5",
                                      "00",
                                      "0.0",
                                      "0",
                                      "9999999999999999999"};
    char text[256];
    uint64_t number = unit_random(seed) >> (5 + unit_below(seed, 59));
    int size = 0, places = (int)unit_below(seed, 18);
    bool negative = number % 3 == 1;
    if (kind == AMOUNTS) { /* alike in their places, and seldom of more than eight digits */
        number = unit_below(seed, 1000) ? number % 100000000 : 99999999 + length % 2;
        negative &= length > 32 && number;
        places = (int)(length % 9);
    }
    if (kind == ODD_NUMBERS && unit_below(seed, 100) == 0) {
        size = sprintf(text, "%s", odd[length % TL_COUNT(odd)]);
    } else if (kind <= AMOUNTS) {
        size = sprintf(text, "%s%0*lu", negative ? "-" : "", places + 1, number);
        memmove(text + size - places + 1, text + size - places, (size_t)places);
        text[size - places] = '.';
        size += places > 0;
    } else if (kind == DATES) {
        size = sprintf(text, "20%02lu-%02d-01 12:%02lu", number % 30, places, number % 60);
    } else if (kind == PADDED) {
        size = sprintf(text, "%0*lu", (int)length, number % 1000);
    } else if (kind == FEW) {
        size = sprintf(text, "%.*s%lu", (int)length, "a value that is longer than a short one is",
                       number % 11);
    } else if (kind == PROSE) {
        size = sprintf(text, "order %lu was sent to warehouse %d", unit_random(seed), places);
    } else {
        for (size_t left = unit_below(seed, length + 1); left > 0; left--)
            text[size++] = (char)(unit_random(seed) % (length % 2 ? 256 : 16));
    }
    tl_column_builder_add_text(column, text, (size_t)size);
}

static void fill_randomly(tl_column_builder *column, size_t rows, uint64_t *seed)
{
    tl_type type = unit_below(seed, 2) ? TL_TEXT : (tl_type)unit_below(seed, TL_TYPE_COUNT);
    tl_column_builder_reset(column, type, tl_type_is_valid(type, 3) ? 3 : 0);
    int kind = (int)unit_below(seed, KINDS);
    uint64_t nulls = (uint64_t[]){0, 0, 5, 95, 100}[unit_below(seed, 5)];
    size_t length = unit_below(seed, 64);
    for (size_t row = 0; row < rows; row++) {
        tl_value value = {.null = unit_below(seed, 100) < nulls};
        value.zoned = (tl_zoned){(int64_t)unit_random(seed) >> length, (int64_t)unit_random(seed)};
        if (type == TL_BOOL)
            value.boolean = unit_below(seed, 2);
        if (type == TL_DOUBLE && kind < FEW)
            value.real = ((double)unit_below(seed, 2000) - 1000) / (kind % 2 ? 100 : -100);
        if (tl_type_is_variable(type) && !value.null)
            add_random_text(column, kind, length, seed);
        else
            tl_column_builder_add(column, &value);
    }
}

static tl_batch random_batch(tl_builder *builder, size_t rows, uint64_t *seed)
{
    tl_batch batch;
    unit_expect(tl_builder_resize(builder, 1 + unit_below(seed, 4)) == 0, "no memory");
    for (size_t i = 0; i < builder->width; i++)
        fill_randomly(&builder->columns[i], rows, seed);
    unit_expect(tl_builder_view(builder, &batch) == 0, "no memory");
    return batch;
}

static bool is_same_cell(const tl_column *left, size_t row, const tl_column *right,
                         size_t right_row)
{
    tl_value a = tl_column_value(left, row), b = tl_column_value(right, right_row);
    if (a.null || b.null)
        return a.null == b.null;
    if (tl_type_is_variable(left->type))
        return a.text.size == b.text.size && memcmp(a.text.data, b.text.data, a.text.size) == 0;
    return memcmp(a.guid, b.guid, left->type == TL_BOOL ? 1 : tl_type_width(left->type)) == 0;
}

static bool is_in_range(const tl_block_column *entry, tl_value value)
{
    if (value.null || (entry->type != TL_TEXT && entry->type != TL_INT))
        return true;
    tl_int128 key = entry->type == TL_TEXT ? tl_block_text_key(value.text) : value.integer;
    if (key < entry->least_key || key > entry->greatest_key)
        return false;
    if (!(entry->ranges & TL_RANGE_NUMBERS))
        return true;
    char text[256] = {0};
    if (entry->type == TL_TEXT)
        memcpy(text, value.text.data, value.text.size);
    long double number = entry->type == TL_TEXT ? strtold(text, NULL) : value.integer;
    return number >= entry->least_number && number <= entry->greatest_number;
}

static void expect_same_evidence(const tl_evidence *found, const tl_evidence *wanted)
{
    for (tl_as as = TL_AS_FOUND; as <= TL_AS_BOOLEAN; as++) {
        tl_reading one = tl_reading_as(found, ',', as), other = tl_reading_as(wanted, ',', as);
        unit_expect(one.type == other.type && one.scale == other.scale &&
                        one.digits == other.digits && one.doubt == other.doubt &&
                        one.strays == other.strays && found->values == wanted->values,
                    "the directory's evidence, read as %d", as);
    }
}

/* Returns whether the block gave values without their text. */
static bool expect_same_reading(tl_block_codec *codec, tl_span block, const tl_batch *batch,
                                size_t index, const uint32_t *chosen, size_t count)
{
    tl_block_column entry = tl_block_column_at(block, index);
    const char *bytes = block.data + entry.offset;
    if (entry.type != TL_TEXT)
        return false;
    tl_evidence surveyed = {0}, counted = {0};
    unit_expect(tl_block_survey_column(codec, &entry, batch->rows, bytes, &surveyed) == 0,
                "survey");
    tl_evidence_add_column(&counted, &batch->columns[index], batch->rows);
    tl_reading reading = tl_reading_of(&counted, ','), other = tl_reading_of(&surveyed, ',');
    unit_expect(reading.type == other.type && reading.scale == other.scale &&
                    reading.digits == other.digits && surveyed.values == counted.values,
                "the survey of encoding %d", entry.encoding);

    tl_evidence listed = {0};
    if (tl_block_survey_directory(&entry, batch->rows, &listed))
        expect_same_evidence(&listed, &counted);

    tl_column_builder quick = {0};
    tl_typed_column slow = {0};
    bool done =
        tl_block_decode_as(codec, &entry, batch->rows, bytes, &reading, chosen, count, &quick);
    unit_expect(tl_typed_column_read(&slow, &batch->columns[index], batch->rows, &reading) == 0,
                "no memory");
    tl_column view = tl_column_builder_view(&quick);
    for (size_t i = 0; done && i < count; i++)
        unit_expect(!slow.strays && is_same_cell(&slow.column, chosen[i], &view, i), "encoding %d",
                    entry.encoding);
    tl_column_builder_free(&quick);
    tl_typed_column_free(&slow);
    return done;
}

static size_t columns_read_without_text;

static void expect_chosen_rows(tl_block_codec *codec, tl_span block, const tl_batch *batch,
                               size_t index, uint64_t *seed)
{
    uint32_t chosen[ROWS_MAX];
    size_t count = 0, share = 1 + unit_below(seed, 3) * 20;
    for (uint32_t row = 0; row < batch->rows; row++)
        if (unit_below(seed, share) == 0)
            chosen[count++] = row;
    tl_block_column entry = tl_block_column_at(block, index);
    tl_column_builder some = {0};
    int result = tl_block_decode_chosen(codec, &entry, batch->rows, block.data + entry.offset,
                                        chosen, count, &some);
    unit_expect(result == 0 && some.rows == count, "encoding %d", entry.encoding);
    tl_column view = tl_column_builder_view(&some);
    for (size_t i = 0; i < count; i++)
        unit_expect(is_same_cell(&batch->columns[index], chosen[i], &view, i), "encoding %d",
                    entry.encoding);
    tl_column_builder_free(&some);
    columns_read_without_text += expect_same_reading(codec, block, batch, index, chosen, count);
}

UNIT_TEST(any_batch_comes_back_exactly_and_lies_within_its_ranges)
{
    tl_block_codec *codec = tl_block_codec_new();
    tl_builder source = {0}, decoded = {0};
    tl_buffer block = {0};
    unsigned encodings_seen = 0;
    for (uint64_t round = 0, seed = 1; round < 800; round++) {
        tl_batch batch =
            random_batch(&source, unit_below(&seed, round % 2 ? 300 : ROWS_MAX), &seed);
        tl_batch back;
        tl_buffer_clear(&block);
        unit_expect(tl_block_encode(codec, &batch, &block) == 0, "round %lu", round);
        unit_expect(tl_block_decode(codec, tl_buffer_span(&block), &decoded) == 0, "%lu", round);
        unit_expect(tl_builder_view(&decoded, &back) == 0, "no memory");
        unit_expect(back.rows == batch.rows && back.width == batch.width, "round %lu", round);
        for (size_t i = 0; i < batch.width; i++) {
            const tl_column *was = &batch.columns[i], *is = &back.columns[i];
            tl_block_column entry = tl_block_column_at(tl_buffer_span(&block), i);
            expect_chosen_rows(codec, tl_buffer_span(&block), &batch, i, &seed);
            encodings_seen |= 1U << entry.encoding;
            unit_expect(was->type == is->type && was->scale == is->scale, "round %lu", round);
            for (size_t row = 0; row < batch.rows; row++)
                unit_expect(is_same_cell(was, row, is, row) &&
                                is_in_range(&entry, tl_column_value(was, row)),
                            "round %lu, encoding %d, row %zu", round, entry.encoding, row);
        }
    }
    ck_assert_uint_eq(encodings_seen, 0x3f);
    ck_assert_uint_gt(columns_read_without_text, 20);
    tl_buffer_free(&block);
    tl_builder_free(&source);
    tl_builder_free(&decoded);
    tl_block_codec_free(codec);
}

/* Makes the checksums agree with whatever the block now holds. */
static void forge_checksums(char *block, size_t size, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        tl_block_column entry = tl_block_column_at((tl_span){block, size}, i);
        if ((size_t)entry.offset + entry.size <= size)
            entry.checksum = (uint32_t)XXH3_64bits(block + entry.offset, entry.size);
        memcpy(block + tl_block_directory_size(i), &entry, sizeof entry);
    }
    uint32_t checksum = (uint32_t)XXH3_64bits(block + 8, tl_block_directory_size(width) - 8);
    memcpy(block + 4, &checksum, sizeof checksum);
}

static void expect_sound(const tl_column_builder *column)
{
    tl_column view = tl_column_builder_view(column);
    if (!tl_type_is_variable(view.type))
        return;
    for (size_t row = 0; row < column->rows; row++)
        unit_expect(view.offsets[row] <= view.offsets[row + 1], "offsets go back");
    unit_expect((size_t)view.offsets[column->rows] == column->values.size, "offsets overrun");
}

UNIT_TEST(damage_is_noticed_and_a_forgery_does_no_harm)
{
    tl_block_codec *codec = tl_block_codec_new();
    tl_builder source = {0};
    tl_buffer block = {0};
    for (uint64_t round = 0, seed = 2; round < 200; round++) {
        tl_batch batch = random_batch(&source, unit_below(&seed, 300), &seed);
        tl_buffer_clear(&block);
        unit_expect(tl_block_encode(codec, &batch, &block) == 0, "round %lu", round);
        char *copy = malloc(block.size);
        tl_span whole = {copy, block.size};
        for (int trial = 0; trial < 40; trial++) {
            tl_builder decoded = {0};
            memcpy(copy, block.data, block.size);
            tl_span cut = {copy, unit_below(&seed, block.size)};
            unit_expect(tl_block_decode(codec, cut, &decoded) == -EBADMSG, "cut, round %lu", round);
            copy[unit_below(&seed, block.size)] ^= (char)(1 << unit_below(&seed, 8));
            unit_expect(tl_block_decode(codec, whole, &decoded) == -EBADMSG, "round %lu", round);
            forge_checksums(copy, block.size, batch.width);
            int result = tl_block_decode(codec, whole, &decoded);
            unit_expect(result == 0 || result == -EBADMSG, "forged, round %lu", round);
            for (size_t i = 0; i < decoded.width; i++)
                expect_sound(&decoded.columns[i]);
            tl_builder_free(&decoded);
        }
        free(copy);
    }
    tl_buffer_free(&block);
    tl_builder_free(&source);
    tl_block_codec_free(codec);
}

static tl_block_column entry_of(const char *const *texts, size_t count, tl_buffer *block)
{
    tl_block_codec *codec = tl_block_codec_new();
    tl_column_builder column = {0};
    for (size_t i = 0; i < count; i++)
        tl_column_builder_add(&column,
                              &(tl_value){.text = tl_span_of(texts[i]), .null = !texts[i]});
    tl_column view = tl_column_builder_view(&column);
    tl_buffer_clear(block);
    ck_assert_int_eq(tl_block_encode(codec, &(tl_batch){&view, 1, count}, block), 0);
    tl_column_builder_free(&column);
    tl_block_codec_free(codec);
    return tl_block_column_at(tl_buffer_span(block), 0);
}

UNIT_TEST(the_directory_says_whether_text_holds_only_numbers)
{
    tl_buffer block = {0};
    tl_block_column entry = entry_of((const char *[]){"009", NULL, "-1.5e1", "10"}, 4, &block);
    ck_assert_uint_eq(entry.nulls, 1);
    ck_assert_uint_eq(entry.ranges, TL_RANGE_KEYS | TL_RANGE_NUMBERS);
    ck_assert_double_eq_tol(entry.least_number, -15, 1e-9);
    ck_assert_double_eq_tol(entry.greatest_number, 10, 1e-9);
    ck_assert_uint_eq(entry_of((const char *[]){"9", "n/a"}, 2, &block).ranges, TL_RANGE_KEYS);
    ck_assert_uint_eq(entry_of((const char *[]){"9", ""}, 2, &block).ranges, TL_RANGE_KEYS);
    tl_buffer_free(&block);
}

UNIT_TEST(the_directory_gives_the_evidence_of_text_that_is_spelt_in_one_way)
{
    static const struct {
        const char *cells[3];
        bool listed;
    } cases[] = {
        {{"-99999999999999", NULL, "1000"}, true},
        {{"999", "1000", "0"}, true},
        {{NULL, "7", NULL}, true},
        {{"2026-12-31", NULL, "1901-01-01"}, true},
        {{"2026-12-31 00:00:00", "2099-01-01T23:59:59", NULL}, true},
        {{"1", "999999999999999999", "2"}, false},
        {{"1", "007", "2"}, false},
        {{"1", "1.0", "2"}, false},
        {{"1", "", "2"}, false},
        {{"2026-12-31", "2026-02-30", "2026-01-01"}, false},
        {{"2026-12-31", "2026-12-31 00:00:00", NULL}, false},
        {{"2026-12-31 00:00:00", "2026-12-31 00:00:00Z", NULL}, false},
    };
    tl_buffer block = {0};
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        tl_block_column entry = entry_of((const char **)cases[i].cells, 3, &block);
        tl_evidence listed = {0}, counted = {0};
        for (size_t row = 0; row < 3; row++)
            tl_evidence_add(&counted, tl_span_of(cases[i].cells[row] ?: ""));
        unit_expect(tl_block_survey_directory(&entry, 3, &listed) == cases[i].listed, "case %zu",
                    i);
        if (cases[i].listed)
            expect_same_evidence(&listed, &counted);
    }
    tl_buffer_free(&block);
}

UNIT_TEST(a_small_block_cannot_claim_much_memory)
{
    tl_buffer block = {0};
    tl_block_column entry = entry_of((const char *[]){"a"}, 1, &block);
    entry.text_size = TL_BLOCK_BYTES_MAX;
    memcpy(block.data + tl_block_directory_size(0), &entry, sizeof entry);
    forge_checksums(block.data, block.size, 1);
    size_t rows, width;
    ck_assert_int_eq(tl_block_inspect(tl_buffer_span(&block), &rows, &width), -EBADMSG);
    tl_buffer_free(&block);
}
