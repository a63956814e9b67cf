#include "agent/lib/api/hiding.h"

#include "agent/lib/api/path.h"

void tl_hiding_guess(tapline_task *task, const char *value)
{
    if (!task)
        return;
    TL_HOLD_LOCK(task->recorder);
    (void)tl_recorder_check_secrets(task->recorder,
                                    tl_secrets_guess(&task->recorder->secrets, value));
}

char *tl_hiding_text(tapline_task *task, const char *text, tl_arena *arena)
{
    if (!task)
        return NULL;
    tl_recorder *recorder = task->recorder;
    tl_buffer shown = {0};
    TL_HOLD_LOCK(recorder);
    int result = tl_recorder_check_secrets(
        recorder, tl_secrets_guess_within(&recorder->secrets, text, &shown));
    char *hidden =
        result < 0 ? NULL : tl_secrets_hide_text(&recorder->secrets, tl_buffer_text(&shown), arena);
    tl_buffer_free(&shown);
    return hidden;
}

bool tl_hiding_covers(const tapline_task *task, tl_schema columns)
{
    if (!task)
        return false;
    for (const tapline_path *path = LIST_FIRST(&task->paths); path;
         path = LIST_NEXT(path, siblings))
        if (path->masks.size)
            return true;
    for (size_t i = 0; i < columns.width; i++)
        if (tl_secrets_cover_name(&task->recorder->secrets, columns.fields[i].name))
            return true;
    return *task->recorder->control->mask || task->recorder->own_mask;
}

void tl_hiding_censor(void *task, tl_schema columns, tl_span value, tl_buffer *out)
{
    if (!task || tl_hiding_covers(task, columns))
        tl_buffer_add_text(out, TL_HIDDEN);
    else
        tl_secrets_hide(&((tapline_task *)task)->recorder->secrets, value, out);
}
