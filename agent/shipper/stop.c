#include "agent/shipper/stop.h"

#include <signal.h>
#include <string.h>

#include "agent/lib/spool/control.h"
#include "agent/lib/spool/process.h"
#include "agent/lib/spool/spool.h"

struct search {
    const tl_home *home;
    const char *run;
    uint64_t stream;
    tl_process observer;
    tl_process owner;
    uint32_t newest;
    tl_liveness liveness;
};

/* The spool says who the owner is. The pid in the store is only what a publisher claimed. */
static int look_at_segment(void *context, const tl_stream_name *stream, uint32_t index)
{
    struct search *self = context;
    tl_segment segment = {0};
    if (stream->key != self->stream || tl_segment_open(&segment, self->home, stream, index) < 0)
        return 0;
    const tl_segment_header *header = segment.header;
    if (index >= self->newest && strcmp(header->stream.run.text, self->run) == 0) {
        self->newest = index;
        self->owner = header->stream.writer;
        self->liveness = tl_segment_end(&segment)
                             ? TL_DEAD
                             : tl_segment_check_writer(self->home, header, index, &self->observer);
    }
    tl_segment_close(&segment);
    return 0;
}

bool tl_stop_find_owner(const tl_home *home, const char *run, uint64_t stream, tl_process *owner)
{
    struct search search = {home, run, stream, tl_process_self(), .liveness = TL_OUT_OF_SIGHT};
    (void)tl_spool_list(home, look_at_segment, &search);
    *owner = search.owner;
    return search.liveness == TL_ALIVE && tl_process_check(owner, &search.observer) == TL_ALIVE;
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
    if (!order->owner) {
        /* The next watch removes a folder that has a control block and no stream. */
        tl_mapping mapping = {0};
        (void)tl_control_create(&mapping, home, run.text);
        tl_mapping_close(&mapping);
        return 0;
    }

    struct search search = {home, order->run, order->owner, tl_process_self(),
                            .liveness = TL_OUT_OF_SIGHT};
    int64_t listed = tl_spool_list(home, look_at_segment, &search);
    if (listed < 0)
        return tl_fail(error, (int)listed, "cannot read the spool in %s", home->path);
    if (search.liveness == TL_DEAD)
        return tl_fail(error, -ESRCH, "the run has just ended");
    bool known = search.liveness == TL_ALIVE && search.owner.pid > 0;
    if (known && search.owner.pid_namespace != search.observer.pid_namespace)
        return tl_fail(error, -ESRCH, "the run's process is in another container; stop it there");
    int result = known ? tl_process_tree_signal(&search.owner, SIGTERM) : 0;
    if (result < 0) {
        tl_error_set_system(error, result, "cannot signal process %d", (int)search.owner.pid);
        return result;
    }
    let_go_of_viewers(home, &run);
    return known ? 0 : TL_STOP_NOBODY;
}
