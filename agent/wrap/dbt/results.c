#include "agent/wrap/dbt/results.h"

#include <jansson.h>
#include <sys/param.h>

#include "agent/lib/api/task.h"
#include "agent/wrap/exec/script.h"
#include "proto/value/value_text.h"
#include "proto/wire/provenance.h"

enum { NANOSECONDS = 9 };

#define LONGEST_NODE_SECONDS 1e7

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

/* Returns `otherwise` for what is no time since 1970. */
static int64_t time_at(const json_t *object, const char *key, int64_t otherwise)
{
    tl_value time;
    int result =
        tl_value_parse(TL_TIMESTAMPTZ, NANOSECONDS, tl_span_of(text_at(object, key)), &time);
    return result == 0 && time.zoned.ticks > 0 ? time.zoned.ticks : otherwise;
}

static tapline_outcome outcome_of(const char *status)
{
    if (tl_script_word_is(status, "error fail runtime partial")) /* "partial success" */
        return TAPLINE_FAILED;
    return strcmp(status, "skipped") == 0 ? TAPLINE_CANCELED : TAPLINE_SUCCEEDED;
}

/* The first line of an error only says where it was, so the second, which says what, joins it. */
static void record_message(tapline_task *task, const char *status, const char *message)
{
    int first = (int)strcspn(message, "\n");
    const char *rest = message + first + strspn(message + first, "\n ");
    if (outcome_of(status) == TAPLINE_FAILED)
        tapline_error(task, "%.*s%s%s", first, message,
                      *rest      ? ": "
                      : *message ? ""
                                 : status,
                      rest);
    else if (strcmp(status, "warn") == 0)
        tapline_warning(task, "%s", *message ? message : status);
    else if (*message)
        tapline_info(task, "%s", message);
}

/* As a path's count, the rows are judged and compared like any others. A view has -1 of them. */
static void record_rows(tapline_task *task, const char *id, const json_t *rows)
{
    if (!json_is_integer(rows) || json_integer_value(rows) < 0)
        return;
    const char *package = strchr(id, '.'), *name = package ? strchr(package + 1, '.') : NULL;
    tapline_path *path = tapline_path_open(task, name ? name + 1 : id, NULL, 0);
    tapline_rows_skip(path, (uint64_t)json_integer_value(rows));
    tapline_path_close(path);
}

static void record_node(tapline_task *parent, const json_t *node, int64_t generated,
                        int64_t written)
{
    const char *id = text_at(node, "unique_id"), *status = text_at(node, "status");
    double seconds = json_number_value(json_object_get(node, "execution_time"));
    int64_t duration = (int64_t)(MIN(MAX(seconds, 0), LONGEST_NODE_SECONDS) * TL_SECOND);
    int64_t started = time_at(json_array_get(json_object_get(node, "timing"), 0), "started_at",
                              generated - duration);
    if (written)
        started = written - MIN(MAX(generated - MAX(started, 0), 0), written);
    int64_t clock = MAX(tl_clock() - MAX(tl_wall_time() - started, 0), 1);

    tapline_task *task = tl_task_begin_at(parent, id, NULL, clock);
    tapline_detail(task, TL_DBT_STATUS, status);
    record_message(task, status, text_at(node, "message"));
    /* The one row of a test is only the count of its failures. */
    if (strncmp(id, "test.", strlen("test.")) != 0)
        record_rows(task, id,
                    json_object_get(json_object_get(node, "adapter_response"), "rows_affected"));
    (void)tl_task_end_at(task, outcome_of(status), MIN(clock + duration, tl_clock()));
}

int tl_dbt_record_results(tapline_task *parent, tl_span text, int64_t since, int64_t written,
                          tl_error *error)
{
    json_error_t problem;
    json_t *root = json_loadb(text.data, text.size, JSON_ALLOW_NUL, &problem);
    if (!root)
        return tl_fail(error, -EINVAL, "line %d: %s", problem.line, problem.text);
    const json_t *nodes = json_object_get(root, "results");
    int64_t generated = time_at(json_object_get(root, "metadata"), "generated_at", 0);
    int result = 0;
    if (!generated || !json_is_array(nodes))
        result = tl_fail(error, -EINVAL, "it lacks `results` or `metadata.generated_at`");
    /* `dbt compile` and `dbt docs generate` report a success for models that they never ran. */
    bool ran = !tl_script_word_is(text_at(json_object_get(root, "args"), "which"),
                                  "compile generate show");
    if (result == 0 && generated / TL_SECOND < since / TL_SECOND)
        result = -ESTALE;
    for (size_t i = 0; result >= 0 && ran && i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (!*text_at(node, "unique_id"))
            continue;
        record_node(parent, node, generated, written);
        result++;
    }
    json_decref(root);
    return result;
}
