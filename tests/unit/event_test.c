#include <stdlib.h>

#include "agent/lib/api/task.h"
#include "agent/lib/spool/delta_event.h"
#include "tests/unit/unit.h"

enum { EVENTS = 30000, CLOCK_ERROR = 10000 };

static const char filler[] =
    "0123456789 abcdefghijklmnopqrstuvwxyz 0123456789 abcdefghijklmnopqrstu"
    "0123456789 abcdefghijklmnopqrstuvwxyz 0123456789 abcdefghijklmnopqrstu"
    "0123456789 abcdefghijklmnopqrstuvwxyz 0123456789 abcdefghijklmnopqrstu"
    "0123456789 abcdefghijklmnopqrstuvwxyz 0123456789 abcdefghijklmnopqrstu";

/* A stream that no collector takes, and its events as the shipper would send them. */
struct spooled {
    tapline_task *run;
    tl_arena arena;
    Tapline__Record *events[EVENTS];
    size_t count, deltas;
};

static struct spooled *begin(void)
{
    static struct spooled self;
    self = (struct spooled){0};
    setenv("TAPLINE_HOME", unit_folder(), 1);
    setenv("PATH", "/nowhere", 1);
    unsetenv("TAPLINE_TASK");
    self.run = tapline_run("job", NULL);
    ck_assert_ptr_null(tapline_problem(self.run));
    return &self;
}

static void read_frames(struct spooled *self, tl_frames *frames)
{
    tl_buffer whole = {0};
    tl_frame_kind kind;
    tl_span payload;
    while (tl_frames_read(frames, &kind, &payload) > 0) {
        if (kind == TL_FRAME_BASE)
            payload = tl_base_event_record(payload);
        if (kind == TL_FRAME_DELTA) {
            unit_expect(tl_delta_event_expand(frames, payload, &whole) == 0, "a bad delta");
            payload = tl_buffer_span(&whole);
            self->deltas++;
        }
        Tapline__Record *record =
            tl_wire_unpack(&tapline__record__descriptor, payload, &self->arena);
        unit_expect(record && self->count < EVENTS, "a bad record");
        if (record->kind_case == TAPLINE__RECORD__KIND_EVENT)
            self->events[self->count++] = record;
    }
    tl_buffer_free(&whole);
}

static void read_back(struct spooled *self)
{
    const tl_stream *stream = &self->run->recorder->stream;
    tl_segment segment;
    for (uint32_t i = 0; tl_segment_open(&segment, stream->home, &stream->name, i) == 0; i++) {
        read_frames(self, &segment.frames);
        tl_segment_close(&segment);
    }
}

static void end(struct spooled *self)
{
    tapline_end(self->run, TAPLINE_SUCCEEDED);
    tl_arena_free(&self->arena);
}

static bool is_text(ProtobufCBinaryData bytes, const char *text)
{
    tl_span found = tl_wire_span(bytes), wanted = tl_span_of(text);
    return found.size == wanted.size && memcmp(found.data, wanted.data, found.size) == 0;
}

static const char *random_text(uint64_t *seed)
{
    return unit_below(seed, 4) ? filler + unit_below(seed, sizeof filler) : NULL;
}

struct fired {
    tapline_task *task;
    tapline_event event;
    int64_t before, after;
};

static void vary(struct fired *next, tapline_task *const tasks[2], uint64_t *seed)
{
    static const tapline_event_type types[] = {TAPLINE_INFORMATION, TAPLINE_ERROR, TAPLINE_STDOUT};
    tapline_event *event = &next->event;
    event->description = random_text(seed);
    event->code = (int32_t)unit_random(seed) >> unit_below(seed, 32);
    event->help_file = unit_below(seed, 50) ? NULL : random_text(seed);
    uint64_t change = unit_below(seed, 40), choice = unit_below(seed, 3);
    next->task = change == 0 ? tasks[choice % 2] : next->task;
    event->type = change == 1 ? types[choice] : event->type;
    event->subcomponent = change == 2 ? random_text(seed) : event->subcomponent;
    event->help_context = change == 3 ? (int32_t)choice - 1 : event->help_context;
    event->percent = change == 4 ? (int32_t)choice : event->percent;
    event->count = change == 5 ? choice : event->count;
}

static bool is_record_of(const Tapline__Record *record, const struct fired *fired)
{
    const Tapline__Event *a = record->event;
    const tapline_event *b = &fired->event;
    return record->task == fired->task->key && (int)a->type == (int)b->type && a->code == b->code &&
           is_text(a->description, b->description) && is_text(a->subcomponent, b->subcomponent) &&
           is_text(a->help_file, b->help_file) && a->help_context == b->help_context &&
           a->percent == b->percent && a->count == b->count &&
           (int64_t)record->clock > fired->before - CLOCK_ERROR &&
           (int64_t)record->clock < fired->after + CLOCK_ERROR;
}

UNIT_TEST(each_event_of_a_burst_keeps_its_own_fields_and_its_time)
{
    static struct fired fired[EVENTS];
    struct spooled *spooled = begin();
    tapline_task *tasks[] = {spooled->run, tapline_task_begin(spooled->run, "step", NULL)};
    struct fired next = {tasks[0], {TAPLINE_INFORMATION}};
    uint64_t seed = 1;
    for (size_t i = 0; i < EVENTS; i++) {
        vary(&next, tasks, &seed);
        if (unit_below(&seed, 100) == 0)
            tapline_detail(next.task, "between", "events");
        next.before = tl_clock();
        tapline_fire(next.task, &next.event);
        next.after = tl_clock();
        fired[i] = next;
    }
    read_back(spooled);
    ck_assert_uint_eq(spooled->count, EVENTS);
    ck_assert_uint_gt(spooled->deltas, 0);
    for (size_t i = 0; i < EVENTS; i++) {
        unit_expect(is_record_of(spooled->events[i], &fired[i]), "event %zu differs", i);
        unit_expect(i == 0 || spooled->events[i]->clock >= spooled->events[i - 1]->clock,
                    "the clock went back at event %zu", i);
    }
    end(spooled);
}

UNIT_TEST(a_source_that_is_changed_in_place_is_recorded_as_it_then_is)
{
    static const char *const sources[] = {"one", "one", "two", "tw", "two!", ""};
    struct spooled *spooled = begin();
    char source[8];
    for (size_t i = 0; i < TL_COUNT(sources); i++) {
        memcpy(source, sources[i], strlen(sources[i]) + 1);
        tapline_fire(spooled->run, &(tapline_event){TAPLINE_INFORMATION, .subcomponent = source});
    }
    read_back(spooled);
    ck_assert_uint_eq(spooled->count, TL_COUNT(sources));
    for (size_t i = 0; i < TL_COUNT(sources); i++)
        ck_assert(is_text(spooled->events[i]->event->subcomponent, sources[i]));
    end(spooled);
}

UNIT_TEST(a_new_secret_is_hidden_in_the_source_of_the_very_next_event)
{
    struct spooled *spooled = begin();
    tapline_event event = {TAPLINE_INFORMATION, "text", .subcomponent = "db:hunter2"};
    tapline_secret(spooled->run, NULL, "an earlier one");
    tapline_fire(spooled->run, &event);
    tapline_fire(spooled->run, &event);
    tapline_secret(spooled->run, NULL, "hunter2");
    tapline_fire(spooled->run, &event);
    tapline_fire(spooled->run, &event);
    read_back(spooled);
    ck_assert_uint_eq(spooled->count, 4);
    ck_assert(is_text(spooled->events[2]->event->subcomponent, "db:***"));
    ck_assert(is_text(spooled->events[3]->event->subcomponent, "db:***"));
    end(spooled);
}
