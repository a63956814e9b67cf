#include "agent/runtime/model/model.h"

#include <stdio.h>

#include "agent/runtime/engine/component.h"
#include "agent/runtime/engine/task.h"
#include "proto/base/names.h"
#include "proto/value/value_text.h"

static const tl_task_kind *const task_kinds[] = {
    &tl_data_flow_task,       &tl_log_task,
    &tl_sequence_task,        &tl_for_loop_task,
    &tl_for_each_file_task,   &tl_expression_task,
    &tl_execute_package_task, &tl_execute_process_task,
    &tl_script_task,          &tl_file_system_task,
    &tl_execute_sql_task,     &tl_for_each_row_task,
};

static const tl_component_kind *const component_kinds[] = {
    &tl_database_source,
    &tl_database_destination,
    &tl_database_command,
    &tl_changing_dimension,
    &tl_flat_file_source,
    &tl_derived_column,
    &tl_data_conversion,
    &tl_conditional_split,
    &tl_lookup,
    &tl_multicast,
    &tl_union_all,
    &tl_merge,
    &tl_merge_join,
    &tl_unpivot,
    &tl_recordset_destination,
    &tl_aggregate,
    &tl_data_reader_destination,
    &tl_row_count,
    &tl_sort,
    &tl_flat_file_destination,
};

const char *const tl_handler_names[TL_HANDLER_COUNT] = {
    "OnError", "OnWarning", "OnInformation", "OnTaskFailed", "OnPreExecute", "OnPostExecute",
};

enum { WORD_SIZE = 128 };

static const char *with_spaces(const char *word, char room[WORD_SIZE])
{
    snprintf(room, WORD_SIZE, "%s", word);
    for (char *joint = room; (joint = strpbrk(joint, "_-"));)
        *joint = ' ';
    return room;
}

static bool is_kind(const char *kind, tl_nearest *nearest)
{
    char room[WORD_SIZE];
    tl_nearest_offer(nearest, kind);
    return tl_name_equal(kind, with_spaces(nearest->wanted, room));
}

int tl_task_kind_find(const char *name, const tl_task_kind **kind, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(task_kinds); i++) {
        if (is_kind(task_kinds[i]->name, &nearest)) {
            *kind = task_kinds[i];
            return 0;
        }
    }
    return tl_nearest_fail(&nearest, "type of task", error);
}

int tl_component_kind_find(const char *name, const tl_component_kind **kind, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(component_kinds); i++) {
        if (is_kind(component_kinds[i]->name, &nearest)) {
            *kind = component_kinds[i];
            return 0;
        }
    }
    return tl_nearest_fail(&nearest, "type of component", error);
}

int tl_node_choose(const tl_node *self, const char *text, const char *const *words, tl_error *error)
{
    char key[WORD_SIZE], room[WORD_SIZE];
    snprintf(key, sizeof key, "'%s'", self->name);
    size_t count = 0;
    while (words[count])
        count++;
    return tl_at(self->place, tl_name_choose(key, with_spaces(text, room), words, count, error),
                 error);
}

int tl_literal_parse(const tl_field *field, const char *text, tl_value *value, tl_error *error)
{
    static const char *const examples[TL_TYPE_COUNT] = {
        [TL_BOOL] = "true or false",
        [TL_INT] = "a whole number",
        [TL_UINT] = "a whole number from 0",
        [TL_FLOAT] = "a number like 1.5",
        [TL_DOUBLE] = "a number like 1.5",
        [TL_DECIMAL] = "a number like 1.5",
        [TL_DATE] = "a date like 2024-12-31",
        [TL_TIME] = "a time like 23:59:00",
        [TL_TIMESTAMP] = "a time like 2024-12-31T23:59:00",
        [TL_TIMESTAMPTZ] = "a time like 2024-12-31T23:59:00+01:00",
        [TL_GUID] = "a GUID",
    };
    *value = (tl_value){.null = !text};
    int result = text ? tl_value_parse(field->type, field->scale, tl_span_of(text), value) : 0;
    if (result == -ERANGE)
        return tl_fail(error, -EINVAL, "'%s' has the type %s and the scale %d, too small for '%s'",
                       field->name, tl_type_name(field->type), field->scale, text);
    if (result < 0)
        return tl_fail(error, -EINVAL, "'%s' takes %s, not '%s'", field->name,
                       examples[field->type], text);
    return 0;
}

int tl_node_read(const tl_node *self, tl_type type, tl_value *value, tl_error *error)
{
    if (!self)
        return 0;
    tl_field field = {self->name, type};
    return tl_at(self->place, tl_literal_parse(&field, self->text, value, error), error);
}
