#include "proto/wire/wire.h"
#include "tests/unit/unit.h"

static void add_sized(tl_buffer *out, unsigned field, const tl_buffer *contents)
{
    char prefix[1 + TL_WIRE_PADDED_SIZE];
    tl_wire_put_padded_size(tl_wire_put_tag(prefix, field, TL_WIRE_SIZED), contents->size);
    tl_buffer_add(out, prefix, sizeof prefix);
    tl_buffer_add(out, contents->data, contents->size);
}

static void add_random_record(tl_buffer *envelope, uint64_t *seed)
{
    Tapline__Event event = TAPLINE__EVENT__INIT;
    event.type = unit_below(seed, 1200);
    event.description = tl_wire_bytes((tl_span){"some\0text", unit_below(seed, 10)});
    event.subcomponent = tl_wire_bytes((tl_span){"part", unit_below(seed, 5)});
    event.code = (int32_t)unit_random(seed) >> unit_below(seed, 32);
    event.percent = unit_below(seed, 8) == 0;
    Tapline__Record record = unit_below(seed, 8) ? TL_RECORD(EVENT, event, &event)
                                                 : TL_RECORD(DAMAGED, damaged, TL_EMPTY);
    record.clock = unit_random(seed);
    record.time = unit_below(seed, 2) * unit_random(seed);
    record.task = unit_below(seed, 2);
    tl_buffer packed = {0};
    tl_wire_pack(&record.base, &packed);
    add_sized(envelope, TL_FIELD_ENVELOPE_RECORDS, &packed);
    tl_buffer_free(&packed);
}

static void make_request(tl_buffer *out, uint64_t *seed)
{
    tl_buffer envelope = {0};
    for (size_t i = unit_below(seed, 5); i; i--)
        add_random_record(&envelope, seed);
    Tapline__Envelope header = TAPLINE__ENVELOPE__INIT;
    header.run = "a run";
    header.first_sequence = unit_random(seed);
    tl_wire_pack(&header.base, &envelope);
    add_sized(out, TL_FIELD_REQUEST_ENVELOPE, &envelope);
    Tapline__Request id = TAPLINE__REQUEST__INIT;
    id.id = unit_random(seed);
    tl_wire_pack(&id.base, out);
    tl_buffer_free(&envelope);
}

UNIT_TEST(the_quick_way_to_unpack_a_request_agrees_with_the_library)
{
    uint64_t seed = 1;
    size_t accepted = 0, refused = 0;
    for (int round = 0; round < 20000; round++) {
        tl_buffer bytes = {0}, ours = {0}, theirs = {0};
        tl_arena arena = {0};
        make_request(&bytes, &seed);
        if (round % 2)
            bytes.data[unit_below(&seed, bytes.size)] ^= (char)(1 << unit_below(&seed, 8));
        Tapline__Request *quick = tl_wire_unpack_request(tl_buffer_span(&bytes), &arena);
        Tapline__Request *slow =
            tl_wire_unpack(&tapline__request__descriptor, tl_buffer_span(&bytes), &arena);
        unit_expect(!quick == !slow, "round %d: only one of the two accepts it", round);
        if (quick && slow) {
            tl_wire_pack(&quick->base, &ours);
            tl_wire_pack(&slow->base, &theirs);
            unit_expect(ours.size == theirs.size &&
                            memcmp(tl_buffer_span(&ours).data, tl_buffer_span(&theirs).data,
                                   ours.size) == 0,
                        "round %d: the two differ", round);
        }
        *(quick ? &accepted : &refused) += 1;
        tl_arena_free(&arena);
        tl_buffer_free(&bytes);
        tl_buffer_free(&ours);
        tl_buffer_free(&theirs);
    }
    ck_assert_uint_gt(accepted, 10000);
    ck_assert_uint_gt(refused, 1000);
}
