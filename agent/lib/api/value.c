/* value.c - parameters, variables, details, and declaring secrets. */
#include "agent/lib/api/task.h"

static int set_value(tapline_task *task, Tapline__Value__Kind kind, const char *name,
                     const char *text)
{
    TL_KEEP_ERRNO;
    if (!task)
        return 0;
    if (!name)
        return -EINVAL;
    tl_recorder *recorder = task->recorder;
    TL_HOLD_LOCK(recorder);
    Tapline__Value value = TAPLINE__VALUE__INIT;
    value.kind = kind;
    value.null = !text;
    value.sensitive =
        kind != TAPLINE__VALUE__KIND__DETAIL && tl_secrets_cover_name(&recorder->secrets, name);
    tl_buffer *shown = &recorder->scratch[1];
    tl_buffer_clear(shown);
    int result = value.sensitive ? tl_secrets_guess(&recorder->secrets, text) : 0;
    result = result ?: tl_secrets_guess_within(&recorder->secrets, text ?: "", shown);
    if (tl_recorder_check_secrets(recorder, result) < 0)
        return result;
    if (kind == TAPLINE__VALUE__KIND__VARIABLE &&
        !tl_recorder_listens(recorder, TAPLINE__EVENT__TYPE__VARIABLE_CHANGED))
        return 0;
    if (!value.sensitive)
        value.text =
            tl_wire_bytes(tl_recorder_clean(recorder, tl_buffer_span(shown), recorder->scratch));
    tl_arena arena = {0};
    value.name = tl_recorder_clean_name(recorder, name, &arena);
    result = value.name ? tl_recorder_write(recorder, TL_PRIORITY_EVENT, task->key,
                                            &TL_RECORD(VALUE, value, &value))
                        : -ENOMEM;
    tl_arena_free(&arena);
    return result;
}

int tapline_parameter(tapline_task *task, const char *name, const char *value)
{
    return set_value(task, TAPLINE__VALUE__KIND__PARAMETER, name, value);
}

int tapline_variable(tapline_task *task, const char *name, const char *value)
{
    return set_value(task, TAPLINE__VALUE__KIND__VARIABLE, name, value);
}

int tapline_detail(tapline_task *task, const char *name, const char *value)
{
    return set_value(task, TAPLINE__VALUE__KIND__DETAIL, name, value);
}

int tapline_secret(tapline_task *task, const char *name, const char *value)
{
    TL_KEEP_ERRNO;
    if (!task)
        return 0;
    tl_recorder *recorder = task->recorder;
    TL_HOLD_LOCK(recorder);
    return tl_recorder_check_secrets(recorder, tl_secrets_declare(&recorder->secrets, name, value));
}
