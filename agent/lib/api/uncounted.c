/* uncounted.c - says that rows have passed which nobody could count. */
#include "agent/lib/api/routing.h"

#include "agent/lib/api/path.h"
#include "agent/lib/api/task.h"

void tl_path_note_uncounted(tapline_path *self, const char *reason)
{
    if (!self)
        return;
    tl_path_note_gap(self, reason);
    tl_recorder *recorder = self->shape.recorder;
    TL_HOLD_LOCK(recorder);
    Tapline__Path route = self->route;
    route.uncounted = true;
    (void)tl_recorder_write(recorder, TL_PRIORITY_STRUCTURE, self->task->key,
                            &TL_RECORD(PATH, path, &route));
}
