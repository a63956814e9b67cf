#include "agent/lib/api/routing.h"
#include "agent/runtime/engine/task.h"
#include "agent/runtime/load/dtsx/tasks.h"

enum { TASKS_MAX = 1000 };

/* ---- Constraints ---- */

enum { EXPRESSION_ONLY = 1, OUTCOME_ONLY, BOTH, EITHER };

static bool find_end(const tl_xml *container, const char *wanted, size_t *index)
{
    *index = 0;
    TL_XML_EACH (item, container, "Executables") {
        if (strcmp(tl_xml_get(item, "refId"), wanted) == 0)
            return true;
        ++*index;
    }
    return false;
}

static void add_constraint(tl_dtsx *self, const tl_xml *container, const tl_xml *xml, tl_task *task)
{
    tl_edge link = {xml->place};
    long outcome = tl_xml_get_number(xml, "Value");
    long operation = tl_xml_get_number(xml, "EvalOp") ?: OUTCOME_ONLY;
    if (!find_end(container, tl_xml_get(xml, "From"), &link.from) ||
        !find_end(container, tl_xml_get(xml, "To"), &link.to)) {
        tl_dtsx_reject(self, xml, "a constraint joins %s to %s, and they are not both in it",
                       tl_xml_get(xml, "From"), tl_xml_get(xml, "To"));
        return;
    }
    if (outcome < TL_AFTER_SUCCESS || outcome > TL_AFTER_COMPLETION)
        tl_dtsx_reject_value(self, tl_xml_attribute(xml, "Value"));
    link.outcome = operation == EXPRESSION_ONLY ? TL_AFTER_COMPLETION : (tl_after)outcome;
    link.either = operation == EITHER;
    if (operation != OUTCOME_ONLY)
        link.condition = tl_dtsx_expression(self, xml, tl_xml_get(xml, "Expression"));
    task->tasks[link.to].after_any = !tl_xml_get_flag(xml, "LogicalAnd");
    task->precedence.links[task->precedence.link_count++] = link;
}

static void add_members(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    size_t count = tl_xml_count(xml, "Executables"),
           links = tl_xml_count(xml, "PrecedenceConstraints");
    if (count > TASKS_MAX || links > (size_t)10 * TASKS_MAX) {
        tl_dtsx_reject(self, xml, "a container has at most %d tasks and %d constraints", TASKS_MAX,
                       10 * TASKS_MAX);
        return;
    }
    const tl_xml *stray = tl_xml_child(xml, "Executable");
    if (stray)
        tl_dtsx_reject(self, stray, "it stands outside Executables, where SSIS would put it");
    const tl_element **elements = tl_dtsx_array(self, count, sizeof *elements);
    tl_graph *graph = &task->precedence;
    task->tasks = tl_dtsx_array(self, count, sizeof *task->tasks);
    graph->links = tl_dtsx_array(self, links, sizeof *graph->links);
    const tl_xml **members = tl_dtsx_array(self, count, sizeof *members);
    TL_XML_EACH (item, xml, "Executables") {
        task->tasks[graph->count].element =
            (tl_element){item->place, tl_xml_get(item, "ObjectName")};
        elements[graph->count] = &task->tasks[graph->count].element;
        members[graph->count++] = item;
    }
    TL_XML_EACH (item, xml, "PrecedenceConstraints")
        add_constraint(self, xml, item, task);
    tl_error error;
    bool ordered = tl_graph_order(graph, elements, self->loading->arena, &error) == 0;
    if (!ordered)
        tl_dtsx_reject(self, xml, "%s", error.text);
    for (size_t i = 0; i < count; i++) {
        size_t index = ordered ? graph->order[i] : i;
        tl_dtsx_executable(self, members[index], &task->tasks[index]);
    }
}

/* ---- Event handlers ---- */

static bool stops_errors(const tl_xml *handler)
{
    const tl_xml *variable =
        tl_xml_member(tl_xml_child(handler, "Variables"), "Variable", "ObjectName", "Propagate");
    return variable && !tl_xml_is_true(tl_xml_child(variable, "VariableValue"));
}

static void add_handler(tl_dtsx *self, const tl_xml *xml, tl_task *owner)
{
    const char *event = tl_xml_get(xml, "EventName");
    size_t kind = 0;
    while (kind < TL_HANDLER_COUNT && strcmp(tl_handler_names[kind], event) != 0)
        kind++;
    owner->keeps_errors |= kind == TL_ON_ERROR && stops_errors(xml);
    if (!tl_xml_first(xml, "Executables"))
        return;
    if (kind == TL_HANDLER_COUNT) {
        tl_dtsx_reject(self, xml, "a handler of %s is not supported", event);
        return;
    }
    tl_task *handler = owner->handlers[kind] = tl_dtsx_array(self, 1, sizeof *handler);
    tl_dtsx_executable(self, xml, handler);
}

/* ---- What every executable has ---- */

static bool has_error_allowance(const tl_xml *xml)
{
    for (xml = xml->parent; xml; xml = xml->parent) {
        const tl_xml *limit = tl_xml_attribute(xml, "MaxErrorCount");
        if (limit && tl_xml_number(limit) != 1)
            return true;
    }
    return false;
}

/* Most tasks have -1, which is their container's. */
static tl_node *own_locale(tl_dtsx *self, const tl_xml *xml)
{
    const tl_xml *locale = tl_xml_attribute(xml, "LocaleID");
    if (tl_xml_number(locale) > 0)
        return tl_dtsx_stored(self, locale);
    return xml == self->root ? tl_dtsx_text(self, xml, TL_DEFAULT_LOCALE) : NULL;
}

static void check_options(tl_dtsx *self, const tl_xml *xml, const tl_task *task)
{
    enum { TRANSACTION_REQUIRED = 2, NOT_FORCED = -1 };
    const tl_xml *option = tl_xml_attribute(xml, "TransactionOption");
    if (tl_xml_number(option) == TRANSACTION_REQUIRED)
        tl_dtsx_reject(self, xml,
                       "a distributed transaction (TransactionOption Required) is not supported");
    if ((option = tl_xml_attribute(xml, "ForceExecResult")) && tl_xml_number(option) != NOT_FORCED)
        tl_dtsx_reject_value(self, option);

    static const char *const switches[] = {"CheckpointUsage", "SaveCheckpoints", "ForceExecValue"};
    for (size_t i = 0; i < TL_COUNT(switches); i++)
        if (tl_xml_is_true(option = tl_xml_attribute(xml, switches[i])))
            tl_dtsx_reject_value(self, option);
    if (*tl_xml_text(option = tl_xml_attribute(xml, "ExecValueVariable")))
        tl_dtsx_reject_value(self, option);

    /* A failure fails every container round it anyway, unless something lets it pass. */
    static const char *const escalations[] = {"FailPackageOnFailure", "FailParentOnFailure"};
    for (size_t i = 0; i < TL_COUNT(escalations); i++)
        if (tl_xml_is_true(option = tl_xml_attribute(xml, escalations[i])) &&
            (task->keeps_errors || has_error_allowance(xml)))
            tl_dtsx_reject(self, xml, "%s is not supported where errors are allowed for",
                           option->name);

    tl_dtsx_reject_overrides(self, xml,
                             "Description LoggingMode DefaultBufferSize DefaultBufferMaxRows "
                             "BufferTempStoragePath BLOBTempStoragePath EngineThreads "
                             "MaxConcurrentExecutables");
}

void tl_dtsx_executable(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    bool disabled = tl_xml_get_flag(xml, "Disabled"), was_disabled = self->disabled;
    const tl_xml *limit = tl_xml_attribute(xml, "MaxErrorCount");
    *task = (tl_task){
        .element = {xml->place,
                    tl_xml_text(tl_xml_attribute(xml, "EventName")
                                    ?: tl_xml_attribute(xml, "ObjectName")),
                    .description = tl_xml_get(xml, "Description")},
        .after_any = task->after_any,
        .guid = tl_xml_get(xml, "DTSID"),
        .locale = own_locale(self, xml),
        .is_handler = strcmp(xml->name, "EventHandler") == 0,
        .disabled =
            tl_dtsx_override(self, xml, "Disable", disabled ? tl_dtsx_flag(self, xml, true) : NULL),
        .check_late = tl_xml_get_flag(xml, "DelayValidation"),
        .max_errors = limit ? (size_t)tl_xml_number(limit) ?: TL_NO_ERROR_LIMIT : 0,
    };
    disabled = task->disabled && !task->disabled->computed;
    self->disabled |= disabled;
    const char *outer_path = self->package_path;
    if (xml != self->root)
        self->package_path =
            tl_dtsx_printf(self, task->is_handler ? TL_HANDLER_PATH_FORMAT : "%s\\%s", outer_path,
                           task->element.name);

    task->variables = tl_dtsx_variables(self, xml);
    tl_dtsx_task_settings(self, xml, task);
    add_members(self, xml, task);
    if (!tl_xml_get_flag(xml, "DisableEventHandlers"))
        TL_XML_EACH (handler, xml, "EventHandlers")
            add_handler(self, handler, task);
    check_options(self, xml, task);

    /* Nothing is rejected inside a disabled task, so its contents may be incomplete. Drop them. */
    if (disabled)
        *task = (tl_task){{xml->place, task->element.name},
                          &tl_sequence_task,
                          task->guid,
                          .disabled = task->disabled,
                          .after_any = task->after_any};
    self->package_path = outer_path;
    self->disabled = was_disabled;
}
