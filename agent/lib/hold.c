#include "agent/lib/hold.h"

#define LOOK_INTERVAL (5 * TL_MILLISECOND)

static int announce(tl_recorder *recorder, const tl_stop *stop, uint64_t number)
{
    Tapline__Hold hold = TAPLINE__HOLD__INIT;
    hold.tap = stop->tap;
    hold.path = stop->path;
    hold.position = stop->position;
    hold.at_breakpoint = stop->at_breakpoint;
    hold.number = number;
    tl_recorder_lock(recorder);
    int result =
        tl_recorder_write(recorder, TL_PRIORITY_STRUCTURE, 0, &TL_RECORD(HOLD, hold, &hold));
    tl_recorder_unlock(recorder);
    return result;
}

static void hold(tl_recorder *recorder, const tl_stop *stop, tl_tap_state *state)
{
    uint64_t number = atomic_fetch_add(&state->holds, 1) + 1;
    if (announce(recorder, stop, number) < 0)
        return; /* nobody would know that there is a hold to release */
    while (atomic_load(&state->released) < number && tl_tap_is_watched(state))
        tl_sleep(LOOK_INTERVAL);
    (void)announce(recorder, stop, 0);
}

void tl_hold_at(tl_recorder *recorder, tl_buffer *stops)
{
    /* Once unlocked, the path and the recorder's list of taps are other threads' to change. */
    tl_buffer list = *stops;
    *stops = (tl_buffer){0};
    tl_recorder_unlock(recorder);

    tl_mapping file = {0};
    uint64_t tap = 0;
    bool held_in_batch = false;
    for (size_t i = 0; i < list.size / sizeof(tl_stop); i++) {
        const tl_stop *stop = (const tl_stop *)list.data + i;
        if (stop->tap != tap) {
            tl_mapping_close(&file);
            (void)tl_tap_file_map(&file, &recorder->home, recorder->run.text, tap = stop->tap);
            held_in_batch = false;
        }
        tl_tap_state *state = file.data;
        if (!state || !tl_tap_is_watched(state))
            continue;
        /* One who steps on from a breakpoint wants the next batch, not the end of this one. */
        bool stepping = atomic_load(&state->stepping);
        if (stop->at_breakpoint ? !stepping : stepping && !held_in_batch) {
            hold(recorder, stop, state);
            held_in_batch = true;
        }
    }
    tl_mapping_close(&file);
    tl_buffer_free(&list);
}
