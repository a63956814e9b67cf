#include "agent/lib/tap/hold.h"

#include <poll.h>
#include <signal.h>

#define LOOK_INTERVAL (5 * TL_MILLISECOND)

static int announce(tl_recorder *recorder, const tl_stop *stop, uint64_t number)
{
    Tapline__Hold hold = TAPLINE__HOLD__INIT;
    hold.tap = stop->tap;
    hold.path = stop->path;
    hold.position = stop->position;
    hold.at_breakpoint = stop->at_breakpoint;
    hold.number = number;
    TL_HOLD_LOCK(recorder);
    return tl_recorder_write(recorder, TL_PRIORITY_STRUCTURE, 0, &TL_RECORD(HOLD, hold, &hold));
}

/* Returns whether the job has handled SIGINT or SIGTERM meanwhile. Other signals wait for the end
 * of the nap, so that they cannot be taken for those. */
static bool nap(void)
{
    sigset_t blocked, wanted;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    sigfillset(&wanted);
    if (!sigismember(&blocked, SIGINT))
        sigdelset(&wanted, SIGINT);
    if (!sigismember(&blocked, SIGTERM))
        sigdelset(&wanted, SIGTERM);
    return ppoll(NULL, 0, &(struct timespec){0, LOOK_INTERVAL}, &wanted) < 0 && errno == EINTR;
}

static bool may_hold(const tl_recorder *recorder, const tl_tap_state *state)
{
    return tl_tap_is_watched(state) && !atomic_load(&recorder->control->stopping);
}

static void hold(tl_recorder *recorder, const tl_stop *stop, tl_tap_state *state)
{
    uint64_t number = atomic_fetch_add(&state->holds, 1) + 1;
    if (number <= atomic_load(&state->released))
        return; /* the viewer has let several through at once */
    if (announce(recorder, stop, number) < 0)
        return; /* nobody would know that there is a hold to release */
    while (atomic_load(&state->released) < number && may_hold(recorder, state))
        if (nap())
            atomic_store(&recorder->control->stopping, 1);
    (void)announce(recorder, stop, 0);
}

void tl_hold_at(tl_recorder *recorder, tl_buffer *stops)
{
    /* Once unlocked, the path and the recorder's list of taps are other threads' to change. */
    tl_buffer list = *stops;
    *stops = (tl_buffer){0};
    tl_recorder_unlock(recorder);

    int cancel_state = tl_cancel_put_off();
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
        if (!state || !may_hold(recorder, state))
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
    tl_cancel_restore(cancel_state);
}
