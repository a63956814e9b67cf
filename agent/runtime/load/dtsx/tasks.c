#include "agent/runtime/load/dtsx/tasks.h"

#include "agent/runtime/engine/task.h"
#include "agent/runtime/load/dtsx/connections.h"
#include "proto/base/names.h"

/* An attribute of the task's data, or the expression that overrides it. */
static tl_node *setting(tl_dtsx *self, const tl_xml *xml, const char *name)
{
    const tl_xml *stored = tl_xml_attribute(tl_xml_first(xml, "ObjectData"), name);
    return tl_dtsx_override(self, xml, name, tl_dtsx_stored(self, stored));
}

/* ---- Expressions and loops ---- */

/* Reads `@[User::x] = ...` or `@x := ...`. An expression task may have no variable, but a loop
 * without one would never end. */
static tl_node *assignment(tl_dtsx *self, const tl_xml *attribute, bool of_loop)
{
    static const char spaces[] = " \t\r\n";
    const char *at = tl_xml_text(attribute);
    if (!*(at += strspn(at, spaces)))
        return NULL;
    bool marked = *at == '@', bracketed = marked && at[1] == '[';
    const char *name = at + marked + bracketed;
    int size = (int)strcspn(name, bracketed ? "]" : ":= \t\r\n");
    at = name + size + (bracketed && name[size]);
    at += strspn(at, spaces);
    at += *at == ':';
    tl_node *map = tl_dtsx_map(self, attribute);
    if (marked && at[0] == '=' && at[1] != '=') {
        tl_dtsx_add(self, map, tl_dtsx_printf(self, "%.*s", size, name),
                    tl_dtsx_expression(self, attribute, at + 1));
    } else if (of_loop) {
        tl_dtsx_reject(self, attribute, "its %s assigns to no variable", attribute->name);
    } else {
        tl_dtsx_add(self, map, NULL, tl_dtsx_expression(self, attribute, attribute->text));
        tl_dtsx_warn(self, attribute,
                     "its expression assigns to no variable, so it changes nothing");
    }
    return map;
}

static void expression(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    tl_task_set(
        task, "set",
        assignment(self, tl_xml_attribute(tl_xml_first(xml, "ObjectData"), "Expression"), false));
}

static void for_loop(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    tl_task_set(task, "start", assignment(self, tl_xml_attribute(xml, "InitExpression"), true));
    tl_task_set(task, "while", tl_dtsx_expression(self, xml, tl_xml_get(xml, "EvalExpression")));
    tl_task_set(task, "next", assignment(self, tl_xml_attribute(xml, "AssignExpression"), true));
}

static const tl_xml *enumerator_property(const tl_xml *enumerator, const char *name)
{
    const tl_xml *list = tl_xml_first(enumerator, "ObjectData"), *found = NULL;
    for (const tl_xml *item = list ? list->children : NULL; item && !found; item = item->next)
        found = tl_xml_attribute(item, name);
    return found;
}

static tl_node *listed_items(tl_dtsx *self, const tl_xml *list)
{
    enum { BOOLEAN = 11 };
    tl_node *items = tl_dtsx_list(self, list);
    for (const tl_xml *item = list->children; item; item = item->next) {
        tl_node *values = tl_dtsx_list(self, item);
        for (const tl_xml *value = item->children; value; value = value->next)
            tl_dtsx_add(self, values, NULL,
                        tl_xml_get_number(value, "Type") == BOOLEAN
                            ? tl_dtsx_flag(self, value, tl_xml_get_flag(value, "Value"))
                            : tl_dtsx_text(self, value, tl_xml_get(value, "Value")));
        tl_dtsx_add(self, items, NULL, values);
    }
    return items;
}

/* `data` is that of an ADO enumerator, or of an item enumerator. */
static void for_each_row(tl_dtsx *self, const tl_xml *xml, const tl_xml *data, tl_task *task)
{
    task->kind = &tl_for_each_row_task;
    const tl_xml *mode = tl_xml_attribute(data, "EnumType");
    if (mode && strcmp(mode->text, "EnumerateRowsInFirstTable") != 0)
        tl_dtsx_reject_value(self, mode);
    if (strcmp(data->name, "FEEADO") == 0)
        tl_task_set(task, "rows", tl_dtsx_attribute(self, data, "VarName"));
    else
        tl_task_set(task, "items", listed_items(self, data));
    tl_node *variables = tl_dtsx_map(self, xml);
    TL_XML_EACH (mapping, xml, "ForEachVariableMappings")
        tl_dtsx_add(self, variables, tl_xml_get(mapping, "VariableName"),
                    tl_dtsx_attribute(self, mapping, "ValueIndex")
                        ?: tl_dtsx_text(self, mapping, "0"));
    tl_task_set(task, "set", variables);
    tl_dtsx_reject_overrides(self, data->parent->parent, "Description");
}

static void for_each(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    static const char *const forms[] = {"path", "name", "stem"};
    const tl_xml *enumerator = tl_xml_child(xml, "ForEachEnumerator");
    const char *kind = tl_xml_get(enumerator, "CreationName");
    const tl_xml *data = tl_xml_first(enumerator, "ObjectData");
    if (data && tl_dtsx_is_listed("FEEADO FEIEItems", data->name)) {
        for_each_row(self, xml, data, task);
        return;
    }
    if (strcmp(tl_dtsx_class_word(self, kind), "ForEachFileEnumerator") != 0) {
        tl_dtsx_reject(self, xml, "the enumerator %s is not supported",
                       *kind ? tl_dtsx_class_word(self, kind) : "(none)");
        return;
    }
    tl_task_set(task, "folder",
                tl_dtsx_override(self, enumerator, "Directory",
                                 tl_dtsx_stored(self, enumerator_property(enumerator, "Folder"))));
    tl_task_set(
        task, "files",
        tl_dtsx_override(self, enumerator, "FileSpec",
                         tl_dtsx_stored(self, enumerator_property(enumerator, "FileSpec"))));
    tl_task_set(
        task, "recurse",
        tl_dtsx_override(
            self, enumerator, "Recurse",
            tl_dtsx_flag(self, xml, tl_xml_is_true(enumerator_property(enumerator, "Recurse")))));
    const tl_xml *form = enumerator_property(enumerator, "FileNameRetrievalType");
    if ((size_t)tl_xml_number(form) < TL_COUNT(forms))
        tl_task_set(task, "give", tl_dtsx_text(self, xml, forms[tl_xml_number(form)]));
    else
        tl_dtsx_reject_value(self, form);
    tl_dtsx_reject_overrides(self, enumerator, "Description");

    const tl_xml *mapping = tl_xml_first(xml, "ForEachVariableMappings");
    tl_task_set(task, "variable", tl_dtsx_attribute(self, mapping, "VariableName"));
    if (mapping && (mapping->next || tl_xml_get_number(mapping, "ValueIndex")))
        tl_dtsx_reject(self, mapping, "a file can be given only to one variable, at index 0");
}

/* ---- Packages, files and programs ---- */

static void execute_package(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    const tl_xml *data = tl_xml_first(xml, "ObjectData");
    if (!tl_xml_is_true(tl_xml_child(data, "UseProjectReference")))
        tl_task_set(
            task, "file",
            tl_dtsx_file(self, xml, tl_dtsx_manager(self, xml, tl_xml_child(data, "Connection"))));
    else if ((task->child_name = tl_dtsx_override(self, xml, "PackageName", NULL)))
        task->project = tl_dtsx_keep_project(self, xml);
    else
        task->child = tl_dtsx_child(self, xml, tl_xml_text(tl_xml_child(data, "PackageName")));

    tl_node *parameters = tl_dtsx_map(self, xml);
    TL_XML_NAMED (item, data, "ParameterAssignment")
        tl_dtsx_add(self, parameters, tl_xml_text(tl_xml_child(item, "ParameterName")),
                    tl_dtsx_variable(self, tl_xml_child(item, "BindedVariableOrParameterName")));
    tl_task_set(task, "parameters", parameters);
}

static tl_node *file_operand(tl_dtsx *self, const tl_xml *xml, const char *role)
{
    const tl_xml *data = tl_xml_first(xml, "ObjectData");
    const tl_xml *path = tl_xml_attribute(data, tl_dtsx_printf(self, "Task%sPath", role));
    if (tl_xml_get_flag(data, tl_dtsx_printf(self, "TaskIs%sVariable", role)))
        return tl_dtsx_variable(self, path);
    return tl_dtsx_file(self, xml, tl_dtsx_manager(self, xml, path));
}

static bool has_folder_manager(tl_dtsx *self, const tl_xml *xml)
{
    enum { EXISTING_FOLDER = 2 }; /* and after it, one to create */
    const tl_xml *data = tl_xml_first(xml, "ObjectData");
    if (tl_xml_get_flag(data, "TaskIsDestinationVariable"))
        return false;
    const tl_xml *manager =
        tl_dtsx_manager(self, xml, tl_xml_attribute(data, "TaskDestinationPath"));
    return tl_xml_get_number(tl_dtsx_manager_data(manager), "FileUsageType") >= EXISTING_FOLDER;
}

static void file_system(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    enum { MOVE_FILE = 1 };
    static const struct {
        const char *theirs, *ours;
        const char *target; /* the key of its destination */
    } operations[] = {
        {"CopyFile", "copy", "destination"},
        {"MoveFile", "move", "destination"},
        {"RenameFile", "rename", "destination"},
        {"DeleteFile", "delete"},
        {"CreateDirectory", "create folder"},
        {"CopyDirectory", "copy folder", "destination"},
        {"MoveDirectory", "move folder", "destination"},
        {"DeleteDirectory", "delete folder"},
        {"DeleteDirectoryContent", "empty folder"},
    };
    const tl_xml *data = tl_xml_first(xml, "ObjectData");
    const tl_xml *operation = tl_xml_attribute(data, "TaskOperationType");
    size_t i = 0;
    while (operation && i < TL_COUNT(operations) &&
           strcmp(operations[i].theirs, operation->text) != 0)
        i++;
    if (i == TL_COUNT(operations)) {
        tl_dtsx_reject_value(self, operation);
        return;
    }
    tl_task_set(task, "operation", tl_dtsx_text(self, xml, operations[i].ours));
    tl_task_set(task, "source", file_operand(self, xml, "Source"));
    if (operations[i].target)
        tl_task_set(task,
                    i <= MOVE_FILE && has_folder_manager(self, xml) ? "into" : operations[i].target,
                    file_operand(self, xml, "Destination"));
    tl_task_set(task, "overwrite",
                tl_dtsx_override(self, xml, "OverwriteDestinationFile",
                                 tl_dtsx_attribute(self, data, "TaskOverwriteDestFile")));
    tl_dtsx_reject_unread(self, data ? data->attributes : NULL,
                          "TaskDestinationPath TaskIsDestinationVariable TaskOperationName");
}

static void execute_process(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    const tl_xml *data = tl_xml_first(xml, "ObjectData");
    tl_task_set(task, "command", setting(self, xml, "Executable"));
    tl_task_set(task, "argument_line", setting(self, xml, "Arguments"));
    tl_task_set(task, "folder", setting(self, xml, "WorkingDirectory"));
    tl_task_set(task, "input",
                tl_dtsx_variable(self, tl_xml_attribute(data, "StandardInputVariable")));
    tl_task_set(task, "output", tl_dtsx_attribute(self, data, "StandardOutputVariable"));
    tl_task_set(task, "errors", tl_dtsx_attribute(self, data, "StandardErrorVariable"));
    tl_task_set(task, "success", setting(self, xml, "SuccessValue"));
    tl_task_set(task, "timeout", setting(self, xml, "TimeOut"));
    const tl_xml *strict = tl_xml_attribute(data, "FailTaskIfReturnCodeIsNotSuccessValue");
    if (strict && !tl_xml_is_true(strict))
        tl_task_set(task, "success", tl_dtsx_text(self, xml, "any"));
    const tl_xml *ends = tl_xml_attribute(data, "TerminateAfterTimeOut");
    if (ends && !tl_xml_is_true(ends) && tl_xml_get_number(data, "TimeOut"))
        tl_dtsx_reject_value(self, ends);
    tl_dtsx_reject_unread(self, data ? data->attributes : NULL, "WindowStyle RequireFullFileName");
}

static tl_node *split_names(tl_dtsx *self, const tl_xml *xml, const char *text)
{
    tl_node *list = tl_dtsx_list(self, xml);
    char *rest = tl_dtsx_printf(self, "%s", text);
    for (const char *name; (name = strsep(&rest, ","));)
        if (*(name += strspn(name, " ")))
            tl_dtsx_add(self, list, NULL, tl_dtsx_text(self, xml, name));
    return list;
}

static void script(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    const tl_xml *project = tl_xml_first(xml, "ObjectData");
    tl_task_set(task, "reads", split_names(self, xml, tl_xml_get(project, "ReadOnlyVariables")));
    tl_task_set(task, "writes", split_names(self, xml, tl_xml_get(project, "ReadWriteVariables")));
    tl_dtsx_want_script(self, xml, NULL);
}

/* ---- The kinds ---- */

static const struct {
    const char *word;
    const tl_task_kind *kind;
    void (*translate)(tl_dtsx *self, const tl_xml *xml, tl_task *task);
} kinds[] = {
    {"STOCK:SEQUENCE", &tl_sequence_task},
    {"STOCK:FORLOOP", &tl_for_loop_task, for_loop},
    {"STOCK:FOREACHLOOP", &tl_for_each_file_task, for_each},
    {"Pipeline", &tl_data_flow_task, tl_dtsx_data_flow},
    {"ExecuteSQLTask", &tl_execute_sql_task, tl_dtsx_execute_sql},
    {"ExpressionTask", &tl_expression_task, expression},
    {"ExecutePackageTask", &tl_execute_package_task, execute_package},
    {"FileSystemTask", &tl_file_system_task, file_system},
    {"ExecuteProcess", &tl_execute_process_task, execute_process},
    {"ScriptTask", &tl_script_task, script},
};

void tl_dtsx_task_settings(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    task->kind = &tl_sequence_task;
    if (xml == self->root || strcmp(xml->name, "EventHandler") == 0)
        return;
    /* Format 6 may give a class as a GUID, but the task's data has the same name in all. */
    const tl_xml *data = tl_xml_first(xml, "ObjectData");
    const char *word = tl_dtsx_class_word(self, tl_xml_get(xml, "ExecutableType"));
    if (*word == '{' && data)
        word = data->name;
    for (size_t i = 0; i < TL_COUNT(kinds); i++) {
        if (!tl_name_equal(kinds[i].word, word))
            continue;
        task->kind = kinds[i].kind;
        size_t blocking = self->loading->blocking_count;
        if (kinds[i].translate)
            kinds[i].translate(self, xml, task);
        if (blocking == self->loading->blocking_count && !task->child && !task->child_name)
            tl_dtsx_require(self, xml, &task->element, task->kind->keys);
        return;
    }
    task->kind = &tl_script_task;
    tl_dtsx_want_script(self, xml, word);
    for (tl_xml *child = xml->children; child; child = child->next)
        child->read = true; /* its expressions need no mention of their own */
}
