/* The input is a list of steps that fill a spool and damage it, parted by lines of `=`. The first
 * byte of each says what the rest is:
 *
 *   j  a tap file's order. A real job then runs with it, and fails, which leaves last rows too
 *   r  a record, or with p rows and with s a delta, for a frame that has a right checksum
 *   m  the description of an event that is a base for deltas
 *   n  how many records are missing before the next segment
 *   x  a kind of file, a place in it, and bytes to write there; or with none, the file is cut there
 *
 * Then the shipper reads it all. It must come to an end, and send only what a collector can read.
 */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/spool/control.h"
#include "agent/lib/spool/packing.h"
#include "agent/lib/spool/plain.h"
#include "agent/lib/spool/spool.h"
#include "agent/lib/spool/tap_file.h"
#include "agent/shipper/watch.h"
#include "proto/base/clock.h"
#include "proto/rows/block.h"
#include "tapline.h"
#include "tests/fuzz/fuzz.h"

#define RUN "00000000-0000-4000-8000-000000000001"

enum { STEPS_MAX = 12, SEGMENT_SIZE = 16 << 10, FIELDS_MAX = 32, OWN_STREAM = 1 };

static tl_home home;
static tl_ledger ledger;
static tl_shipping shipping = {&home, &ledger};
static tl_block_codec *codec;

/* Of the stream that the steps write themselves. */
static struct {
    tl_segment segment;
    uint32_t index;
    uint64_t sequence;
    size_t records, received;
    bool damaged;
} own;

static void prepare(const char *folder)
{
    setenv("TAPLINE_HOME", folder, true);
    unsetenv("TAPLINE_TASK");
    fuzz_expect(tl_home_find(&home, NULL) == 0 && tl_home_create(&home, NULL) == 0);
    shipping.observer = tl_process_self();
    shipping.packer = tl_packer_new();
    codec = tl_block_codec_new();
}

/* ---- Writing ---- */

static void run_job(tl_span order)
{
    tl_buffer file = {0};
    tl_buffer_add(&file, &(tl_tap_state){0}, sizeof(tl_tap_state));
    tl_buffer_add(&file, order.data, order.size);
    mkdir(tl_control_folder(&home, RUN).text, 0700);
    fuzz_write_file(tl_home_file(&home, "runs/" RUN "/0000000000000001.tap").text,
                    tl_buffer_span(&file));
    tl_buffer_free(&file);

    tapline_field fields[FIELDS_MAX];
    tapline_column columns[FIELDS_MAX];
    for (size_t i = 0; i < fuzz_schema.width; i++) {
        const tl_column *column = &fuzz_rows()->columns[i];
        fields[i] = (tapline_field){fuzz_schema.fields[i].name, (int)column->type, column->scale};
        columns[i] = (tapline_column){column->values, column->offsets, column->validity};
    }
    tapline_task *run = tapline_run("load", &(tapline_run_options){RUN, .last_rows = 12});
    tapline_path *path = tapline_path_open(run, "Read", fields, fuzz_schema.width);
    for (int i = 0; i < 2; i++)
        tapline_rows(path, columns, fuzz_rows()->rows);
    tapline_error(run, "it failed");
    tapline_end(run, TAPLINE_FAILED);
}

/* Only a checksum can tell that a record is damaged, so one with a right checksum must be whole. */
static bool is_record(tl_span payload)
{
    tl_arena arena = {0};
    bool is_one = tl_wire_unpack(&tapline__record__descriptor, payload, &arena);
    tl_arena_free(&arena);
    return is_one;
}

static void add_frame(tl_frame_kind kind, tl_span payload)
{
    tl_stream_name name = {OWN_STREAM, .writer.boot = ~shipping.observer.boot, .run = {RUN}};
    if (!payload.size || (kind == TL_FRAME_RECORD && !is_record(payload)))
        return;
    if (!own.segment.header)
        fuzz_expect(tl_segment_create(&own.segment, &home, &name, own.index++, own.sequence + 1,
                                      SEGMENT_SIZE) == 0);
    char *room = tl_frames_reserve(&own.segment.frames, payload.size);
    if (!room)
        return;
    memcpy(room, payload.data, payload.size);
    tl_frames_commit(&own.segment.frames, kind, payload.size);
    own.sequence++;
    own.records += kind != TL_FRAME_ROWS;
}

static void add_model(tl_span description)
{
    char base[UINT8_MAX];
    char *size = tl_wire_put_tag(tl_put_times(base, 1, 2), TL_FIELD_RECORD_EVENT, TL_WIRE_SIZED);
    char *shared = size + TL_WIRE_PADDED_SIZE;
    char *end = tl_put_event_end(shared, size, 0, tl_span_first(description, 100));
    *end++ = (char)(shared - base);
    add_frame(TL_FRAME_BASE, (tl_span){base, (size_t)(end - base)});
}

static void damage(tl_span step)
{
    static const char *const patterns[] = {
        "spool/*.seg",        "spool/*-0000000000000001-1.seg",
        "spool/*-0.seg",      "runs/" RUN "/*.tail",
        "runs/" RUN "/*.tap", "runs/" RUN "/control",
    };
    size_t kind = fuzz_take_byte(&step) % TL_COUNT(patterns);
    off_t place = fuzz_take_byte(&step);
    place += 256 * (fuzz_take_byte(&step) % 64);
    glob_t found;
    if (glob(tl_home_file(&home, "%s", patterns[kind]).text, 0, NULL, &found) != 0)
        return;
    int fd = open(found.gl_pathv[kind ? found.gl_pathc - 1 : 0], O_WRONLY | O_CLOEXEC);
    fuzz_expect(step.size ? pwrite(fd, step.data, step.size, place) > 0 : !ftruncate(fd, place));
    close(fd);
    globfree(&found);
    own.damaged = true;
}

static void take_step(tl_span step)
{
    uint8_t kind = fuzz_take_byte(&step);
    if (kind == 'n' || kind == 'x')
        tl_segment_close(&own.segment);
    if (kind == 'j')
        run_job(step);
    else if (kind == 'r' || kind == 'p')
        add_frame(kind == 'r' ? TL_FRAME_RECORD : TL_FRAME_ROWS, step);
    else if (kind == 's')
        add_frame(TL_FRAME_DELTA, step);
    else if (kind == 'm')
        add_model(step);
    else if (kind == 'n')
        own.sequence += fuzz_take_byte(&step);
    else if (kind == 'x')
        damage(step);
}

/* ---- Reading ---- */

static void check_block(const Tapline__Rows *rows)
{
    tl_builder decoded = {0};
    fuzz_expect(tl_block_decode(codec, tl_wire_span(rows->block), &decoded) == 0);
    fuzz_expect(tl_builder_rows(&decoded) == rows->count);
    tl_builder_free(&decoded);
}

FUZZ_REPLACE(tl_link_send);
int instead_of_tl_link_send(tl_link *self, tl_buffer *request, tl_receipt receipt)
{
    (void)self;
    tl_arena arena = {0};
    const Tapline__Request *sent = tl_wire_unpack_request(tl_buffer_span(request), &arena);
    fuzz_expect(sent && sent->kind_case == TAPLINE__REQUEST__KIND_ENVELOPE);
    const Tapline__Envelope *envelope = sent->envelope;
    bool is_own = envelope->stream == OWN_STREAM;
    for (size_t i = 0; i < envelope->n_records; i++)
        if (envelope->records[i]->kind_case == TAPLINE__RECORD__KIND_ROWS && !is_own)
            check_block(envelope->records[i]->rows);
    own.received += is_own && envelope->first_sequence ? envelope->n_records : 0;
    Tapline__Ack ack = TAPLINE__ACK__INIT;
    ack.sequence = envelope->last_sequence;
    if (receipt.on_ack)
        receipt.on_ack(&receipt, &ack);
    tl_arena_free(&arena);
    return 0;
}

FUZZ_REPLACE(tl_link_drain);
int instead_of_tl_link_drain(tl_link *self)
{
    (void)self;
    return 0;
}

static int ship_stream(void *context, const tl_stream_name *name, uint32_t index)
{
    (void)context;
    if (index > 0)
        return 0;
    bool is_own = name->key == OWN_STREAM;
    tl_source source = {&shipping, *name, 0, is_own ? own.index - 1 : 0};
    fuzz_expect(tl_source_open(&source) == 0 && tl_source_ship(&source) == 0);
    fuzz_expect(tl_source_settle(&source));
    fuzz_expect(source.gone || (own.damaged && !is_own));
    tl_source_rewind(&source);
    return 0;
}

static void ship(void)
{
    tl_buffer runs = {0};
    tl_watch_list_runs(&home, &runs);
    fuzz_expect(tl_spool_list(&home, ship_stream, NULL) >= 0);
    fuzz_expect(own.damaged || own.received >= own.records);
    fuzz_expect(tl_watch_runs(&(tl_watch){&shipping, .clock = tl_clock()}, &runs) == 0);
    tl_buffer_free(&runs);
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)place;
    return kind == FTW_F ? unlink(path) : 0;
}

static void take(tl_span input)
{
    memset(&own, 0, sizeof own);
    for (int i = 0; input.size && i < STEPS_MAX; i++)
        take_step(fuzz_take_until(&input, "\n=\n"));
    tl_segment_close(&own.segment);
    ship();
    fuzz_expect(nftw(home.path, remove_file, 4, FTW_PHYS) == 0);
}

static void make_seeds(fuzz_visit *visit)
{
    for (size_t first = 0; first < fuzz_schema.width; first += 2) {
        tl_buffer seed = {0};
        tl_slice rows = {{fuzz_rows()->columns + first, 2, fuzz_rows()->rows}, .count = 3};
        for (; rows.first < 2 * rows.count; rows.first += rows.count) {
            tl_buffer_add_byte(&seed, 'p');
            tl_plain_write((tl_plain_header){1, 2, 3, 4, rows.first}, &rows,
                           tl_buffer_extend(&seed, tl_plain_size(&rows)));
            tl_buffer_add_text(&seed, "\n=\n");
        }
        visit(tl_buffer_span(&seed));
        tl_buffer_free(&seed);
    }
}

const fuzz_target fuzz_chosen = {"spool", prepare, take, make_seeds};
