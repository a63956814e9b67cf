/* A recorded run, as a publisher would send it. */
#include <stdio.h>

#include "collector/ingest/writer.h"
#include "proto/base/clock.h"
#include "proto/rows/block.h"
#include "proto/wire/wire.h"
#include "tests/fuzz/fuzz.h"

enum { TASK = 1, TAP = 1, FIELDS_MAX = 32 };

#define MESSAGE(Type, type, ...)                                                                   \
    (&(Tapline__##Type){PROTOBUF_C_MESSAGE_INIT(&tapline__##type##__descriptor), __VA_ARGS__})
#define BYTES(text) tl_wire_bytes(tl_span_of(text))

static void add_field(unsigned field, const tl_buffer *bytes, tl_buffer *out)
{
    char head[20];
    char *end = tl_wire_put_varint(tl_wire_put_tag(head, field, TL_WIRE_SIZED), bytes->size);
    tl_buffer_add(out, head, (size_t)(end - head));
    tl_buffer_add(out, bytes->data, bytes->size);
}

static void add(tl_buffer *envelope, uint64_t task, Tapline__Record record)
{
    tl_buffer packed = {0};
    record.clock = TL_SECOND + envelope->size * TL_MILLISECOND;
    record.time = 1700000000 * TL_SECOND + record.clock;
    record.task = task;
    tl_wire_pack(&record.base, &packed);
    add_field(TL_FIELD_ENVELOPE_RECORDS, &packed, envelope);
    tl_buffer_free(&packed);
}

static void add_event(tl_buffer *envelope, Tapline__Event__Type type, const char *text)
{
    add(envelope, TASK,
        TL_RECORD(EVENT, event, MESSAGE(Event, event, type, BYTES(text), -7, BYTES("Read"))));
}

static void add_schema(tl_buffer *envelope, uint64_t path)
{
    Tapline__Field fields[FIELDS_MAX], *pointers[FIELDS_MAX];
    for (size_t i = 0; i < fuzz_schema.width; i++) {
        const tl_field *field = &fuzz_schema.fields[i];
        fields[i] = *MESSAGE(Field, field, (char *)field->name, (int)field->type, field->scale);
        pointers[i] = &fields[i];
    }
    add(envelope, TASK,
        TL_RECORD(SCHEMA, schema,
                  MESSAGE(Schema, schema, path, path, fuzz_schema.width, pointers)));
}

static void add_rows(tl_buffer *envelope, uint64_t path, uint64_t tap, size_t count)
{
    Tapline__Column columns[FIELDS_MAX], *pointers[FIELDS_MAX];
    for (size_t i = 0; i < fuzz_schema.width; i++) {
        const tl_column *column = &fuzz_rows()->columns[i];
        bool variable = tl_type_is_variable(column->type);
        size_t size = variable ? (size_t)column->offsets[count] : tl_column_size(column, 0, count);
        columns[i] =
            *MESSAGE(Column, column, {size, (uint8_t *)column->values},
                     {variable ? (count + 1) * sizeof(int32_t) : 0, (uint8_t *)column->offsets},
                     {column->validity ? tl_bitmap_size(count) : 0, (uint8_t *)column->validity});
        pointers[i] = &columns[i];
    }
    add(envelope, TASK,
        TL_RECORD(ROWS, rows,
                  MESSAGE(Rows, rows, path, tap, path, count, .n_columns = fuzz_schema.width,
                          .columns = pointers)));
}

static void add_path(tl_buffer *envelope, uint64_t key, char *source, char *destination,
                     size_t rows)
{
    add(envelope, TASK, TL_RECORD(PATH, path, MESSAGE(Path, path, key, source, "", destination)));
    add_schema(envelope, key);
    add_rows(envelope, key, TAP, rows);
    add_rows(envelope, key, 0, 2);
    Tapline__Count__Capture *capture =
        MESSAGE(Count__Capture, count__capture, TAP, rows, rows, 0, "");
    add(envelope, TASK, TL_RECORD(COUNT, count, MESSAGE(Count, count, key, rows, 1, &capture, 2)));
}

void fuzz_pack_run(int number, tl_buffer *out)
{
    tl_buffer envelope = {0};
    Tapline__Tap tap = TAPLINE__TAP__INIT;
    tap.key = TAP;
    tap.path = "*";
    add(&envelope, 0,
        TL_RECORD(RUN_BEGIN, run_begin, MESSAGE(RunBegin, run_begin, "load", 3, "host", "user")));
    add(&envelope, 0, TL_RECORD(VALUE, value, MESSAGE(Value, value, 0, "day", BYTES("1"))));
    add(&envelope, 0, TL_RECORD(TAP, tap, &tap));
    add(&envelope, TASK,
        TL_RECORD(TASK_BEGIN, task_begin, MESSAGE(TaskBegin, task_begin, "Flow", 0, 2, "", 0, "")));
    add_event(&envelope, TAPLINE__EVENT__TYPE__WARNING, "Tromsø is far");
    add_path(&envelope, 1, "Read", "Split", fuzz_rows()->rows);
    add_path(&envelope, 2, "Split", "Write", 3 + (size_t)number);
    add(&envelope, 0, TL_RECORD(HOLD, hold, MESSAGE(Hold, hold, TAP, 1)));
    add(&envelope, 0, TL_RECORD(LOSS, loss, MESSAGE(Loss, loss, 1, "the disk was full")));
    add_event(&envelope, TAPLINE__EVENT__TYPE__ERROR, "cannot convert 'n/a'");
    Tapline__End *end =
        MESSAGE(End, end, number % 2 ? TAPLINE__STATUS__SUCCEEDED : TAPLINE__STATUS__FAILED);
    add(&envelope, TASK, TL_RECORD(END, end, end));
    add(&envelope, 0, TL_RECORD(END, end, end));

    char uuid[40];
    snprintf(uuid, sizeof uuid, "00000000-0000-4000-8000-%012d", number);
    tl_wire_pack(&MESSAGE(Envelope, envelope, uuid, 1, 1)->base, &envelope);
    add_field(TL_FIELD_REQUEST_ENVELOPE, &envelope, out);
    tl_buffer_free(&envelope);
}

tl_store *fuzz_make_home(const char *folder, int count, tl_home *home)
{
    tl_store *store;
    snprintf(home->path, sizeof home->path, "%s", folder);
    fuzz_expect(tl_store_open_writer(home, &store, NULL) == 0);
    tl_writer *writer = tl_writer_new(store);
    tl_store_run(store, "BEGIN");
    for (int number = 1; number <= count; number++) {
        tl_buffer packed = {0};
        tl_arena arena = {0};
        tl_written written;
        fuzz_pack_run(number, &packed);
        Tapline__Request *request = tl_wire_unpack_request(tl_buffer_span(&packed), &arena);
        fuzz_expect(tl_writer_take(writer, request->envelope, &written) == 0);
        fuzz_expect(!*written.complaint.text);
        tl_arena_free(&arena);
        tl_buffer_free(&packed);
    }
    tl_store_run(store, "COMMIT");
    fuzz_expect(tl_store_check(store, NULL) == 0);
    tl_writer_free(writer);
    return store;
}
