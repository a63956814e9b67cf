/* The log task: raises an event, and can first list every parameter and variable. */
#include "agent/lib/api/hiding.h"
#include "agent/lib/secrets/secrets.h"
#include "agent/runtime/engine/task.h"
#include "proto/value/value_text.h"

enum { MESSAGE, LEVEL, CODE, SUBCOMPONENT, HELP_FILE, HELP_CONTEXT, VALUES };

static const tl_key keys[] = {
    [MESSAGE] = {"message"},
    [LEVEL] = {"level"},
    [CODE] = {"code", TL_KEY_INT},
    [SUBCOMPONENT] = {"subcomponent"},
    [HELP_FILE] = {"help_file"},
    [HELP_CONTEXT] = {"help_context", TL_KEY_INT},
    [VALUES] = {"values", TL_KEY_BOOL},
    {0},
};

static const char *const levels[] = {"information", "warning", "diagnostic", NULL};
static const tapline_event_type types[] = {TAPLINE_INFORMATION, TAPLINE_WARNING,
                                           TAPLINE_DIAGNOSTIC};

static int read_code(const tl_setting *setting, int32_t *code, tl_error *error)
{
    *code = (int32_t)setting->value.integer;
    if (*code != setting->value.integer)
        return tl_refuse(setting->node->place, error, "%s does not fit in 32 bits", setting->text);
    return 0;
}

static int make_event(const tl_context *context, tapline_event *event, tl_error *error)
{
    const tl_setting *settings = context->settings;
    *event = (tapline_event){
        .description = settings[MESSAGE].text,
        .subcomponent = settings[SUBCOMPONENT].text,
        .help_file = settings[HELP_FILE].text,
    };
    if (!settings[MESSAGE].node && !settings[VALUES].node)
        return tl_refuse(context->task->element.place, error,
                         "a log task needs 'message', 'values: true' or both");
    int level = tl_setting_choose(&settings[LEVEL], levels, error);
    if (level < 0)
        return level;
    event->type = types[level];
    int result = read_code(&settings[CODE], &event->code, error);
    return result < 0 ? result : read_code(&settings[HELP_CONTEXT], &event->help_context, error);
}

static void list_values(const tl_context *context)
{
    tl_buffer text = {0};
    for (size_t i = 0; i < context->scope.count; i++) {
        tl_slot *slot = context->scope.slots[i];
        const tl_variable *variable = &slot->variable;
        if (tl_slot_refresh(slot, NULL) < 0)
            continue;
        tl_buffer_clear(&text);
        if (slot->sensitive || tl_name_suggests_secret(slot->name))
            tl_buffer_add_text(&text, TL_HIDDEN);
        else if (variable->value.null)
            tl_buffer_add_text(&text, "NULL");
        else
            tl_value_print(variable->field.type, variable->field.scale, &variable->value, &text);
        if (!tapline_info(context->recording, "%s = %s", variable->field.name,
                          tl_hiding_text(context->recording, tl_buffer_text(&text), context->arena)
                              ?: ""))
            break;
    }
    tl_buffer_free(&text);
}

static int check(tl_context *context, tl_error *error)
{
    tapline_event event;
    return make_event(context, &event, error);
}

static int run(tl_context *context, tl_error *error)
{
    tapline_event event;
    int result = make_event(context, &event, error);
    if (result < 0)
        return result;
    if (tl_setting_is_on(&context->settings[VALUES], false))
        list_values(context);
    if (event.description)
        tl_context_announce(context, &event);
    return 0;
}

const tl_task_kind tl_log_task = {"log", TAPLINE_TASK, keys, check, run};
