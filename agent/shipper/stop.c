#include "agent/shipper/stop.h"

#include <signal.h>
#include <string.h>

#include "agent/lib/spool/control.h"
#include "agent/lib/spool/segment.h"
#include "agent/lib/spool/spool.h"

struct search {
    const tl_home *home;
    const Tapline__StopRun *order;
    tl_process owner; /* its pid is 0 until it is found */
    bool closed;
};

/* The spool says who the owner is. The pid in the store is only what a publisher claimed. */
static int look_at_segment(void *context, uint64_t stream, uint32_t index)
{
    struct search *self = context;
    tl_segment segment = {0};
    if (stream != self->order->owner || tl_segment_open(&segment, self->home, stream, index) < 0)
        return 0;
    if (strcmp(segment.header->stream.run.text, self->order->run) == 0) {
        self->owner = segment.header->stream.writer;
        self->closed |= atomic_load(&segment.header->closed) != 0;
    }
    tl_segment_close(&segment);
    return 0;
}

/* A folder with a control block and no stream is one that the next watch removes. */
static int desert(const tl_home *home, const tl_uuid *run)
{
    tl_mapping mapping;
    if (tl_control_create(&mapping, home, run->text) == 0)
        tl_mapping_close(&mapping);
    return 0;
}

static void let_go_of_viewers(const tl_home *home, const tl_uuid *run)
{
    tl_mapping mapping;
    if (tl_control_open(&mapping, home, run->text) < 0)
        return;
    atomic_store(&((tl_control *)mapping.data)->stopping, 1);
    tl_mapping_close(&mapping);
}

int tl_stop_run(const tl_home *home, const Tapline__StopRun *order, tl_error *error)
{
    tl_uuid run;
    if (!tl_uuid_parse(order->run, &run))
        return tl_fail(error, -EINVAL, "'%s' is no UUID", order->run);
    if (!order->owner)
        return desert(home, &run);

    struct search search = {home, order};
    (void)tl_spool_list(home, look_at_segment, &search);
    if (search.owner.pid <= 0)
        return tl_fail(error, -ESRCH,
                       "no process of this machine spools the run; stop its publisher itself");
    tl_process observer = tl_process_self();
    tl_liveness liveness = tl_process_check(&search.owner, &observer);
    if (liveness == TL_OUT_OF_SIGHT)
        return tl_fail(error, -ESRCH, "the run's process is in another container; stop it there");
    if (liveness == TL_DEAD || search.closed)
        return tl_fail(error, -ESRCH, "the run has just ended");
    if (kill((pid_t)search.owner.pid, SIGTERM) < 0)
        return tl_fail_errno(error, "cannot signal process %d", (int)search.owner.pid);
    let_go_of_viewers(home, &run);
    return 0;
}
