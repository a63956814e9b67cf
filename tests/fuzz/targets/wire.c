/* The first byte of the input says what the rest is:
 *
 *   r  a Request. The quick reader must agree with protobuf-c. The store must take it without
 *      failing, and what was stored is then read.
 *   b  a block, whose checksums and offsets are put right so that the decoders are reached
 *   c  a column's type, scale and cells, which must come back from a block as they were, and must
 *      have a sound profile
 *   p  a Profile. If it passes the check, it is merged, stored and listed. */
#include <stdlib.h>
#include <xxhash.h>

#include "collector/answers/profile/profile.h"
#include "collector/ingest/catalog.h"
#include "collector/ingest/writer.h"
#include "collector/web/api.h"
#include "proto/profile/sample.h"
#include "proto/rows/block.h"
#include "proto/value/value_text.h"
#include "tests/fuzz/fuzz.h"

enum { ROWS_MAX = 1 << 10, TEXT_MAX = 1 << 18 }; /* lower than a block's own limits, for speed */

static tl_home home;
static tl_store *store;
static tl_writer *writer;
static tl_block_codec *codec;

static void prepare(const char *folder)
{
    tl_store_close(fuzz_make_home(folder, 1, &home));
    fuzz_expect(tl_store_open_writer(&home, &store, NULL) == 0);
    writer = tl_writer_new(store);
    codec = tl_block_codec_new();
}

/* ---- Requests ---- */

static void read_back(int64_t run, size_t choice)
{
    static tl_endpoint *const readers[] = {tl_api_report, tl_api_why,   tl_api_rows, tl_api_profile,
                                           tl_api_chart,  tl_api_trace, tl_api_diff, tl_api_live};
    tl_api_call *call = calloc(1, sizeof *call);
    fuzz_expect(call);
    *call = (tl_api_call){.store = store, .run = run};
    tl_api_call_add_parameter(call, tl_span_of("path"), tl_span_of("Read"));
    tl_api_call_add_parameter(call, tl_span_of("column"), tl_span_of("a"));
    readers[choice % TL_COUNT(readers)](call);
    tl_api_call_free(call);
    (void)tl_store_check(store, NULL);
}

static void apply(const Tapline__Request *request, tl_arena *arena)
{
    tl_written written = {0};
    tl_store_run(store, "BEGIN");
    if (request->kind_case == TAPLINE__REQUEST__KIND_ENVELOPE) {
        tl_writer_take(writer, request->envelope, &written);
        /* A failure would take the records of every other publisher in the transaction with it. */
        fuzz_expect(tl_store_check(store, NULL) == 0);
    } else {
        tl_catalog_apply(store, request, arena, &(tl_catalog_change){0}, &(tl_error){0});
        (void)tl_store_check(store, NULL);
    }
    if (written.run)
        read_back(written.run, request->id);
    tl_store_run(store, "ROLLBACK");
    (void)tl_store_check(store, NULL);
}

static void take_request(tl_span bytes)
{
    tl_arena arena = {0};
    tl_buffer found = {0}, wanted = {0};
    Tapline__Request *quick = tl_wire_unpack_request(bytes, &arena);
    Tapline__Request *slow = tl_wire_unpack(&tapline__request__descriptor, bytes, &arena);
    fuzz_expect(!quick == !slow);
    if (quick) {
        tl_wire_pack(&quick->base, &found);
        tl_wire_pack(&slow->base, &wanted);
        fuzz_expect(fuzz_same(tl_buffer_span(&found), tl_buffer_span(&wanted)));
        apply(quick, &arena);
    }
    tl_buffer_free(&found);
    tl_buffer_free(&wanted);
    tl_arena_free(&arena);
}

/* ---- Blocks ---- */

/* A reader passes over a block by its ranges, so they must hold every value. */
static void check_ranges(const tl_block_column *entry, const tl_column *column, size_t row)
{
    tl_value value = tl_column_value(column, row), number;
    if (value.null)
        return;
    tl_int128 key = tl_type_is_variable(column->type) ? tl_block_text_key(value.text)
                    : column->type == TL_DECIMAL      ? value.decimal
                    : column->type == TL_UINT         ? (tl_int128)value.unsigned_integer
                    : column->type == TL_DATE         ? value.days
                                                      : value.integer;
    if (entry->ranges & TL_RANGE_KEYS)
        fuzz_expect(entry->least_key <= key && key <= entry->greatest_key);
    if (!(entry->ranges & TL_RANGE_NUMBERS))
        return;
    tl_buffer text = {0};
    tl_value_print(column->type, column->scale, &value, &text);
    fuzz_expect(tl_value_parse(TL_DOUBLE, 0, tl_buffer_span(&text), &number) == 0);
    if (column->type == TL_FLOAT)
        number.real = value.single;
    fuzz_expect(entry->least_number <= number.real && number.real <= entry->greatest_number);
    tl_buffer_free(&text);
}

static void expect_same_value(const tl_column *left, size_t row, const tl_column *right,
                              size_t other_row)
{
    tl_value one = tl_column_value(left, row), other = tl_column_value(right, other_row);
    fuzz_expect(left->type == right->type && left->scale == right->scale && one.null == other.null);
    fuzz_expect(one.null ||
                (tl_type_is_variable(left->type)
                     ? fuzz_same(one.text, other.text)
                     : memcmp(one.guid, other.guid, tl_type_width(left->type) ?: 1) == 0));
}

static void check_chosen(tl_span block, size_t index, size_t rows, const tl_column *whole)
{
    static uint32_t chosen[ROWS_MAX];
    size_t count = 0;
    for (size_t row = block.size % 3; row < rows; row += 1 + row % 5)
        chosen[count++] = (uint32_t)row;
    tl_block_column entry = tl_block_column_at(block, index);
    tl_column_builder some = {0};
    int result = tl_block_decode_chosen(codec, &entry, rows, block.data + entry.offset, chosen,
                                        count, &some);
    tl_column view = tl_column_builder_view(&some);
    fuzz_expect(result == 0 || !whole);
    for (size_t i = 0; whole && i < count; i++)
        expect_same_value(&view, i, whole, chosen[i]);
    tl_column_builder_free(&some);
}

static void check_round_trip(const tl_batch *batch)
{
    tl_buffer encoded = {0};
    tl_builder decoded = {0};
    tl_batch again;
    fuzz_expect(tl_block_encode(codec, batch, &encoded) == 0);
    tl_span block = tl_buffer_span(&encoded);
    fuzz_expect(tl_block_decode(codec, block, &decoded) == 0);
    fuzz_expect(tl_builder_view(&decoded, &again) == 0 && again.rows == batch->rows);
    for (size_t i = 0; i < batch->width; i++) {
        tl_block_column entry = tl_block_column_at(block, i);
        for (size_t row = 0; row < batch->rows; row++) {
            expect_same_value(&batch->columns[i], row, &again.columns[i], row);
            check_ranges(&entry, &batch->columns[i], row);
        }
        check_chosen(block, i, batch->rows, &batch->columns[i]);
    }
    tl_builder_free(&decoded);
    tl_buffer_free(&encoded);
}

/* Makes it a block of one column, which takes all the bytes that there are. */
static void seal(char *block, size_t size)
{
    enum { CHECKSUM = 1, ROWS, WIDTH, HEAD_WORDS };
    uint32_t head[HEAD_WORDS];
    size_t start = tl_block_directory_size(1), summed = ROWS * sizeof *head;
    tl_block_column entry = tl_block_column_at((tl_span){block, size}, 0);
    entry.offset = (uint32_t)start;
    entry.size = (uint32_t)(size - start);
    entry.text_size %= TEXT_MAX;
    entry.checksum = (uint32_t)XXH3_64bits(block + start, entry.size);
    memcpy(block + sizeof head, &entry, sizeof entry);
    memcpy(head, block, sizeof head);
    head[ROWS] %= ROWS_MAX;
    head[WIDTH] = 1;
    memcpy(block, head, sizeof head);
    head[CHECKSUM] = (uint32_t)XXH3_64bits(block + summed, start - summed);
    memcpy(block, head, sizeof head);
}

static void take_block(tl_span bytes)
{
    char *copy = fuzz_copy(bytes);
    if (bytes.size >= tl_block_directory_size(1))
        seal(copy, bytes.size);
    tl_span block = {copy, bytes.size};
    tl_builder decoded = {0};
    tl_batch batch;
    size_t rows, width;
    int result = tl_block_decode(codec, block, &decoded);
    fuzz_expect(result == 0 || result == -EBADMSG);
    if (result == 0 && tl_builder_view(&decoded, &batch) == 0 && batch.width) {
        check_chosen(block, 0, batch.rows, batch.columns);
        check_round_trip(&batch);
    } else if (tl_block_inspect(block, &rows, &width) == 0 && width) {
        check_chosen(block, 0, rows, NULL);
    }
    tl_builder_free(&decoded);
    free(copy);
}

/* Cells end in `|`. One that is `?` is NULL, and one that is no text of its type is its bytes. They
 * are repeated, as some encodings need many rows. */
static void read_column(tl_span input, tl_column_builder *column)
{
    tl_type type = fuzz_take_byte(&input) % TL_TYPE_COUNT;
    int scale = fuzz_take_byte(&input);
    tl_column_builder_reset(column, type, tl_type_is_valid(type, scale) ? scale : 0);
    for (int times = fuzz_take_byte(&input) % 32; times >= 0; times--) {
        for (tl_span rest = input; rest.size && column->rows < ROWS_MAX;) {
            tl_span cell = fuzz_take_until(&rest, "|");
            tl_value value = {0};
            if (tl_value_parse(type == TL_BYTES ? TL_TEXT : type, column->scale, cell, &value) < 0)
                memcpy(value.guid, cell.data, tl_span_first(cell, tl_type_width(type)).size);
            value.null = fuzz_same(cell, tl_span_of("?"));
            tl_column_builder_add(column, &value);
        }
    }
}

/* ---- Profiles ---- */

static tl_profile *profile_of(const tl_column *column, size_t rows, tl_arena *arena)
{
    const tl_schema schema = {&(tl_field){"a", column->type, column->scale}, 1};
    tl_profile *profile = tl_profile_of_sample(
        &(tl_sampled_rows){&schema, .batch = {column, 1, rows}, .rows = 3 * rows}, arena, NULL);
    fuzz_expect(profile && tl_profile_check(profile, NULL) == 0);
    return profile;
}

static void use_profile(tl_profile *profile, tl_arena *arena)
{
    static const int64_t numbers[] = {1, 2, 2, 2};
    tl_profile *other = profile_of(&(tl_column){TL_INT, .values = numbers}, 4, arena);
    tl_profile *whole = tl_profile_merge((tl_profile *[]){profile, other, profile}, 3, arena);
    fuzz_expect(whole);
    tl_buffer data = {0};
    tl_profile_pack(whole, &data);
    whole = tl_profile_unpack(tl_buffer_span(&data), arena);
    fuzz_expect(whole || profile->rows > UINT32_MAX || profile->n_columns == TL_COLUMNS_MAX);
    tl_table table = {&tl_profile_schema};
    tl_profile_list(1, &(tl_path_profile){1, "", "", "", profile}, SIZE_MAX, &table);
    tl_table_free(&table);
    tl_buffer_free(&data);
}

static void take_profile(tl_span bytes)
{
    tl_arena arena = {0};
    tl_profile *profile = tl_wire_unpack(&tapline__profile__descriptor, bytes, &arena);
    if (profile && tl_profile_check(profile, NULL) == 0)
        use_profile(profile, &arena);
    tl_arena_free(&arena);
}

static void take_column(tl_span input)
{
    tl_column_builder builder = {0};
    read_column(input, &builder);
    tl_column column = tl_column_builder_view(&builder);
    check_round_trip(&(tl_batch){&column, 1, builder.rows});
    tl_arena arena = {0};
    use_profile(profile_of(&column, builder.rows, &arena), &arena);
    tl_arena_free(&arena);
    tl_column_builder_free(&builder);
}

static void take(tl_span input)
{
    uint8_t kind = fuzz_take_byte(&input);
    (kind == 'r'   ? take_request
     : kind == 'b' ? take_block
     : kind == 'p' ? take_profile
                   : take_column)(input);
}

/* ---- Seeds ---- */

static fuzz_visit *seed_visitor;

static void visit_as_block_and_profile(tl_span seed)
{
    if (fuzz_take_byte(&seed) != 'c')
        return;
    tl_column_builder builder = {0};
    tl_buffer block = {0}, input = {0};
    read_column(seed, &builder);
    tl_column column = tl_column_builder_view(&builder);
    fuzz_expect(tl_block_encode(codec, &(tl_batch){&column, 1, builder.rows}, &block) == 0);
    tl_buffer_add_byte(&input, 'b');
    tl_buffer_add(&input, block.data, block.size);
    seed_visitor(tl_buffer_span(&input));
    tl_arena arena = {0};
    input.size = 0;
    tl_buffer_add_byte(&input, 'p');
    tl_wire_pack(&profile_of(&column, builder.rows, &arena)->base, &input);
    seed_visitor(tl_buffer_span(&input));
    tl_arena_free(&arena);
    tl_column_builder_free(&builder);
    tl_buffer_free(&block);
    tl_buffer_free(&input);
}

static void make_seeds(fuzz_visit *visit)
{
    seed_visitor = visit;
    fuzz_each_seed(&(fuzz_target){"wire"}, visit_as_block_and_profile);
    for (uint64_t reader = 0; reader < 8; reader++) {
        tl_buffer input = {0};
        Tapline__Request id = TAPLINE__REQUEST__INIT;
        id.id = reader;
        tl_buffer_add_byte(&input, 'r');
        fuzz_pack_run(2, &input);
        tl_wire_pack(&id.base, &input);
        visit(tl_buffer_span(&input));
        tl_buffer_free(&input);
    }
}

const fuzz_target fuzz_chosen = {"wire", prepare, take, make_seeds};
