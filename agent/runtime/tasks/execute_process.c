/* The execute process task: runs a program, with no shell. */
#include <limits.h>
#include <unistd.h>

#include "agent/runtime/engine/subprocess.h"
#include "agent/runtime/model/path_map.h"
#include "proto/base/names.h"

enum { COMMAND, ARGUMENTS, ARGUMENT_LINE, FOLDER, INPUT, OUTPUT, ERRORS, SUCCESS, TIMEOUT };

static const tl_key keys[] = {
    [COMMAND] = {"command", .required = true},
    [ARGUMENTS] = {"arguments", TL_KEY_VALUES},
    [ARGUMENT_LINE] = {"argument_line"},
    [FOLDER] = {"folder", TL_KEY_FILE},
    [INPUT] = {"input"},
    [OUTPUT] = {"output"},
    [ERRORS] = {"errors"},
    [SUCCESS] = {"success"},
    [TIMEOUT] = {"timeout", TL_KEY_INT},
    {0},
};

/* Windows's rules: backslashes are plain, but before a quote each pair is one and an odd one
 * makes the quote plain, as doubling it does inside quotes. Writes a word and its NUL to `out`, and
 * returns their end. */
static char *take_word(const char **line, char *out)
{
    const char *at = *line;
    for (bool quoted = false; *at && (quoted || !strchr(" \t", *at));) {
        size_t slashes = strspn(at, "\\");
        bool quote = at[slashes] == '"';
        out = mempcpy(out, at, quote ? slashes / 2 : slashes ?: 1);
        at += quote ? slashes + 1 : slashes ?: 1;
        bool doubled = quote && slashes % 2 == 0 && quoted && *at == '"';
        at += doubled;
        if (quote && (slashes % 2 || doubled))
            *out++ = '"';
        else if (quote)
            quoted = !quoted;
    }
    *line = at;
    *out = '\0';
    return out + 1;
}

static int list_words(tl_context *context, const char ***list, tl_error *error)
{
    const tl_node *arguments = context->task->element.settings[ARGUMENTS];
    const char *line = context->settings[ARGUMENT_LINE].text ?: "";
    size_t listed = arguments ? arguments->count : 0, count = 1;
    const char **words = tl_arena_array(context->arena, listed + strlen(line) + 2, sizeof *words);
    char *room = tl_arena_take(context->arena, strlen(line) + 1);
    if (!words || !room)
        return tl_fail_memory(error);
    *list = words;
    int result = (*words = context->settings[COMMAND].text)
                     ? tl_path_resolve_for_command(&context->scope, context->arena, words, error)
                     : 0;
    result = tl_at(context->task->element.place, result, error);
    for (size_t i = 0; result >= 0 && i < listed; i++)
        result =
            tl_scope_evaluate_text(&context->scope, &arguments->items[i], &words[count++], error);
    while (*(line += strspn(line, " \t"))) {
        words[count++] = room;
        room = take_word(&line, room);
    }
    for (size_t i = 1; result == 0 && i < count; i++)
        words[i] = tl_path_as_argument(&context->scope, context->arena, words[i]);
    return result;
}

static int read_success(const tl_setting *setting, int *success, tl_error *error)
{
    tl_value value = {.integer = setting->text ? -1 : 0};
    if (setting->text && !tl_name_equal(setting->text, "any") &&
        (tl_literal_parse(&(tl_field){"success", TL_INT}, setting->text, &value, NULL) < 0 ||
         value.integer < 0 || value.integer > UINT8_MAX))
        return tl_refuse(setting->node->place, error, "'success' is 0 to 255, or `any`, not '%s'",
                         setting->text);
    *success = (int)value.integer;
    return 0;
}

/* As a shell's $(...) does, it leaves out the line ends at the end. */
static int keep_capture(tl_context *context, const tl_setting *variable, const tl_buffer *capture,
                        tl_error *error)
{

    if (capture->failed || capture->size > TL_CAPTURE_MAX)
        return tl_refuse(variable->node->place, error, "'%s' cannot hold over %d MiB of output",
                         variable->text, TL_CAPTURE_MAX >> 20);
    tl_span text = tl_buffer_span(capture);
    while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    return tl_context_assign_to(context, variable, (tl_datum){.value.text = text}, error);
}

/* A check does all but run it. */
static int execute(tl_context *context, tl_error *error)
{
    const tl_setting *settings = context->settings;
    context->changes_files = true;
    tl_buffer captures[2] = {0};
    const char **words = NULL;
    tl_subprocess process = {
        .folder = settings[FOLDER].text,
        .input = settings[INPUT].text,
        .captures = {settings[OUTPUT].text ? &captures[0] : NULL,
                     settings[ERRORS].text ? &captures[1] : NULL},
        .timeout = settings[TIMEOUT].value.integer,
    };
    int result = list_words(context, &words, error);
    if (result < 0 || (result = read_success(&settings[SUCCESS], &process.success, error)) < 0)
        return result;
    process.words = words;
    if (context->execution)
        result = tl_subprocess_run(&process, context, error);
    for (size_t i = 0; i < TL_COUNT(captures); i++) {
        int kept =
            keep_capture(context, &settings[OUTPUT + i], &captures[i], result ? NULL : error);
        result = result ?: kept;
        tl_buffer_free(&captures[i]);
    }
    return result;
}

const tl_task_kind tl_execute_process_task = {"execute process", TAPLINE_TASK, keys, execute,
                                              execute};
