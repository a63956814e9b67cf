/* inputs.c - says which paths feed another. */
#include "agent/lib/api/path.h"

int tapline_path_input(tapline_path *path, const char *name)
{
    TL_KEEP_ERRNO;
    if (!path)
        return 0;
    if (!name)
        return -EINVAL;
    tl_recorder *recorder = path->shape.recorder;
    TL_HOLD_LOCK(recorder);
    (void)tl_path_ready(path); /* a forked child has an opening of its own */
    tl_arena arena = {0};
    char *input = tl_recorder_clean_name(recorder, name, &arena);
    Tapline__Path route = path->route;
    route.inputs = &input;
    route.n_inputs = 1;
    int result = input ? tl_recorder_write(recorder, TL_PRIORITY_STRUCTURE, path->task->key,
                                           &TL_RECORD(PATH, path, &route))
                       : -ENOMEM;
    tl_arena_free(&arena);
    return result;
}
