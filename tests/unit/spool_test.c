#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/lib/spool/tail.h"
#include "agent/lib/spool/tail_pool.h"
#include "tests/unit/unit.h"

UNIT_TEST(a_flipped_bit_never_passes_for_a_frame)
{
    static const char *const texts[] = {"one", "a longer second one", "3"};
    uint64_t memory[16] = {0};
    tl_frames writer = {(char *)memory, sizeof memory};
    for (size_t i = 0; i < TL_COUNT(texts); i++) {
        memcpy(tl_frames_reserve(&writer, strlen(texts[i])), texts[i], strlen(texts[i]));
        tl_frames_commit(&writer, TL_FRAME_RECORD, strlen(texts[i]));
    }
    size_t whole = 0;
    for (size_t bit = 0; bit < writer.used * 8; bit++) {
        writer.data[bit / 8] ^= (char)(1 << bit % 8);
        tl_frames reader = {writer.data, writer.size};
        tl_frame_kind kind;
        tl_span payload;
        for (int found; (found = tl_frames_read(&reader, &kind, &payload));) {
            bool known = false;
            for (size_t i = 0; found > 0 && i < TL_COUNT(texts); i++)
                known |= payload.size == strlen(texts[i]) &&
                         !memcmp(payload.data, texts[i], payload.size);
            unit_expect(found < 0 || (known && kind == TL_FRAME_RECORD), "bit %zu went unnoticed",
                        bit);
            whole += known;
        }
        writer.data[bit / 8] ^= (char)(1 << bit % 8);
    }
    ck_assert_uint_gt(whole, writer.used * 8);
}

static void add_random_cell(tl_column_builder *column, uint64_t *seed)
{
    tl_value value = {.zoned = {(int64_t)unit_random(seed), (int64_t)unit_random(seed)}};
    if (tl_type_is_variable(column->type))
        value.text = (tl_span){"some\0text", unit_below(seed, 10)};
    if (column->type == TL_BOOL)
        value.boolean = unit_below(seed, 2);
    value.null = unit_below(seed, 9) == 0;
    tl_column_builder_add(column, &value);
}

static bool same_cell(const tl_column *left, size_t left_row, const tl_column *right,
                      size_t right_row)
{
    tl_value a = tl_column_value(left, left_row), b = tl_column_value(right, right_row);
    if (a.null || b.null)
        return a.null == b.null;
    if (tl_type_is_variable(left->type))
        return a.text.size == b.text.size && !memcmp(a.text.data, b.text.data, a.text.size);
    return !memcmp(a.guid, b.guid, tl_type_width(left->type) ?: 1);
}

UNIT_TEST(slices_written_plainly_join_up_into_the_same_rows)
{
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        tl_builder source = {0}, joined = {0};
        tl_buffer plain = {0}, scratch = {0};
        size_t rows = 1 + unit_below(&seed, 70);
        ck_assert_int_eq(tl_builder_resize(&source, TL_TYPE_COUNT), 0);
        for (tl_type type = 0; type < TL_TYPE_COUNT; type++) {
            tl_column_builder_reset(&source.columns[type], type, 0);
            for (size_t row = 0; row < rows; row++)
                add_random_cell(&source.columns[type], &seed);
        }
        tl_slice slice = {0};
        ck_assert_int_eq(tl_builder_view(&source, &slice.batch), 0);
        for (; slice.first < rows; slice.first += slice.count) {
            slice.count = 1 + unit_below(&seed, rows - slice.first);
            tl_buffer_clear(&plain);
            tl_plain_write((tl_plain_header){0}, &slice,
                           tl_buffer_extend(&plain, tl_plain_size(&slice)));
            tl_span cut = {plain.data, unit_below(&seed, plain.size)};
            unit_expect(tl_plain_append(cut, &joined, &scratch) == -EBADMSG,
                        "a cut frame was read");
            unit_expect(tl_plain_append(tl_buffer_span(&plain), &joined, &scratch) == 0, "refused");
        }
        tl_batch result;
        ck_assert_int_eq(tl_builder_view(&joined, &result), 0);
        ck_assert_uint_eq(result.rows, rows);
        for (size_t i = 0; i < result.width; i++)
            for (size_t row = 0; row < rows; row++)
                unit_expect(same_cell(&result.columns[i], row, &slice.batch.columns[i], row),
                            "round %d, column %zu, row %zu", round, i, row);
        tl_builder_free(&source);
        tl_builder_free(&joined);
        tl_buffer_free(&plain);
        tl_buffer_free(&scratch);
    }
}

/* Adds rows of ever-changing size until it is killed, and shows how many calls have returned. */
static void write_rows_forever(const char *folder, _Atomic uint64_t *returned, uint64_t seed)
{
    static const char filler[3000];
    tl_tail tail = {0};
    int fault;
    /* A key of its own, as in a job: one that was killed may have left half a larger file. */
    tl_tail_create(&tail, folder, &(tl_tail_header){.path = seed, .wanted_rows = 20},
                   &(tl_path_name){"\\Package", NULL, "Paths[a.b]", "a"}, &fault);
    for (uint64_t position = 0;; *returned = ++position) {
        int32_t offsets[] = {0, (int32_t)unit_below(&seed, 1 + position % sizeof filler)};
        tl_column column = {TL_TEXT, .offsets = offsets, .values = filler};
        tl_tail_add(&tail, (tl_plain_header){.first_position = position},
                    (tl_slice){{&column, 1, 1}, 0, 1});
    }
}

static void note_position(void *positions, tl_span plain)
{
    tl_plain_header header;
    ck_assert_int_eq(tl_plain_read_header(plain, &header), 0);
    tl_buffer_add(positions, &header.first_position, sizeof(uint64_t));
}

static int read_positions(tl_tail *tail, const char *file, void *positions)
{
    int result = tl_tail_read(tail, note_position, positions);
    unlink(file);
    return result;
}

UNIT_TEST(a_kill_at_any_moment_leaves_the_last_rows_readable)
{
    uint64_t seed = 3;
    const char *folder = unit_folder();
    _Atomic uint64_t *returned =
        mmap(NULL, sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < 60; round++) {
        uint64_t least = 20 + unit_below(&seed, 3000);
        *returned = 0;
        pid_t writer = fork();
        if (writer == 0)
            write_rows_forever(folder, returned, seed);
        while (*returned < least)
            sched_yield();
        kill(writer, SIGKILL);
        waitpid(writer, NULL, 0);

        tl_buffer positions = {0};
        ck_assert_int_eq(tl_tail_each(folder, read_positions, &positions), 0);
        const uint64_t *position = (const uint64_t *)positions.data;
        ck_assert_uint_eq(positions.size / sizeof *position, 20);
        ck_assert_uint_eq(position[19] - position[0], 19);
        ck_assert(position[19] == *returned - 1 || position[19] == *returned);
        tl_buffer_free(&positions);
    }
}

static tl_tail open_pass(tl_tail_pool *shelf, const char *folder, uint64_t key, uint64_t rows)
{
    tl_tail tail = tl_tail_pool_take_spare(shelf);
    int fault;
    tl_tail_create(&tail, folder, &(tl_tail_header){.path = key, .wanted_rows = 20},
                   &(tl_path_name){"\\Package", NULL, "Paths[a.b]", "a"}, &fault);
    ck_assert_int_eq(fault, 0);
    ck_assert_uint_eq(tl_count_get(&tail.header->rows), 0);
    tl_count_set(&tail.header->rows, rows);
    if (rows)
        tl_tail_add(&tail, (tl_plain_header){.first_position = key},
                    (tl_slice){{&(tl_column){TL_INT, .values = &key}, 1, 1}, 0, 1});
    return tail;
}

UNIT_TEST(a_loop_leaves_only_the_rows_of_its_last_pass_that_had_any)
{
    const char *folder = unit_folder();
    tl_tail_pool shelf = {0};
    for (uint64_t key = 1; key <= 50; key++) {
        tl_tail tail = open_pass(&shelf, folder, key, key <= 47);
        tl_tail_pool_put(&shelf, &tail);
    }
    tl_tail_pool_free(&shelf);
    tl_buffer positions = {0};
    ck_assert_int_eq(tl_tail_each(folder, read_positions, &positions), 0);
    ck_assert_uint_eq(positions.size, sizeof(uint64_t));
    ck_assert_uint_eq(*(uint64_t *)positions.data, 47);
    tl_buffer_free(&positions);
}

static int retire_under_reader(tl_tail *seen, const char *file, void *written)
{
    (void)file;
    ck_assert(!tl_tail_retire(written));
    return (int)tl_count_get(&seen->header->rows);
}

UNIT_TEST(a_tail_is_not_wiped_while_it_is_read)
{
    const char *folder = unit_folder();
    tl_tail tail = open_pass(&(tl_tail_pool){0}, folder, 1, 7);
    ck_assert_int_eq(tl_tail_each(folder, retire_under_reader, &tail), 7);
    ck_assert(tl_tail_retire(&tail));
    tl_tail_close(&tail);
}

static int condemn(tl_tail *seen, const char *file, void *context)
{
    (void)file, (void)context;
    tl_tail_forbid_reuse(seen);
    return 0;
}

UNIT_TEST(a_tail_that_is_about_to_be_removed_is_not_used_again)
{
    const char *folder = unit_folder();
    tl_tail tail = open_pass(&(tl_tail_pool){0}, folder, 1, 7);
    ck_assert_int_eq(tl_tail_each(folder, condemn, NULL), 0);
    ck_assert(!tl_tail_retire(&tail));
    tl_tail_close(&tail);
}

UNIT_TEST(a_retired_tail_has_nothing_left_of_its_rows)
{
    for (uint64_t rows = 1; rows < 400; rows += 37) {
        tl_tail tail = open_pass(&(tl_tail_pool){0}, unit_folder(), rows, 1);
        for (uint64_t row = 1; row < rows; row++)
            tl_tail_add(&tail, (tl_plain_header){.first_position = row},
                        (tl_slice){{&(tl_column){TL_INT, .values = &row}, 1, 1}, 0, 1});
        ck_assert(tl_tail_retire(&tail));
        for (size_t i = 0; i < tail.mapping.size; i++)
            unit_expect(((char *)tail.mapping.data)[i] == 0, "byte %zu is left", i);
        tl_tail_close(&tail);
    }
}
