/* The input is a schedule, as in a crontab. It is either refused with a reason, or has moments that
 * only move forward, also across the changes of the clocks. */
#include "collector/answers/health/schedule.h"
#include "tests/fuzz/fuzz.h"

static tl_arena zones;
static const tl_zone *paris;

static void prepare(const char *folder)
{
    (void)folder;
    paris = tl_zone_read("Europe/Paris", &zones);
    fuzz_expect(paris);
}

static void check_moments(const tl_schedule *schedule, const tl_zone *zone, int64_t after)
{
    for (int i = 0; i < 3; i++) {
        int64_t next = tl_schedule_next(schedule, zone, after);
        fuzz_expect(next > after && next % 60 == 0);
        fuzz_expect(tl_schedule_next(schedule, zone, next - 1) == next);
        after = next;
    }
}

static void take(tl_span input)
{
    /* Just before the clocks change in March and in October 2026. */
    static const int64_t starts[] = {1774745400, 1792889400};
    tl_buffer text = {0};
    tl_buffer_add(&text, input.data, input.size);
    tl_schedule schedule;
    tl_error error = {0};
    int result = tl_schedule_parse(tl_buffer_text(&text), &schedule, &error);
    fuzz_expect(result == 0 || (result == -EINVAL && *error.text));
    for (size_t i = 0; result == 0 && i < TL_COUNT(starts); i++) {
        check_moments(&schedule, NULL, starts[i]);
        check_moments(&schedule, paris, starts[i]);
    }
    tl_buffer_free(&text);
}

const fuzz_target fuzz_chosen = {"schedule", prepare, take};
