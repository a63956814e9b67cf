#include "collector/answers/diff/sides.h"

#include "proto/base/thread.h"

enum { SHARED_ROWS = 10000 };

typedef struct {
    tl_side_work *work;
    void *context;
    const tl_home *home;
    int result;
    tl_error error;
} side_job;

static void *work_before(void *argument)
{
    side_job *self = argument;
    tl_store *store = NULL;
    self->result = tl_store_open_reader(self->home, &store, &self->error);
    if (self->result == 0)
        self->result = self->work(self->context, TL_BEFORE, store, &self->error);
    tl_store_close(store);
    return NULL;
}

int tl_on_both_sides(tl_store *store, uint64_t rows, tl_side_work *work, void *context,
                     tl_error *error)
{
    side_job before = {work, context, tl_store_home(store)};
    pthread_t thread;
    bool shared = rows >= SHARED_ROWS && tl_thread_start(&thread, work_before, &before) == 0;
    int result = work(context, TL_AFTER, store, error);
    if (shared)
        pthread_join(thread, NULL);
    else if (result == 0)
        return work(context, TL_BEFORE, store, error);
    return before.result < 0 ? tl_fail(error, before.result, "%s", before.error.text) : result;
}
